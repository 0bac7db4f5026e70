#pragma once

#include <map>
#include <optional>

#include "model/batch.h"
#include "model/schema.h"

namespace cqlferry::cql {

/// When each column was last dropped, by name.
using ColumnDrops = std::map<std::string, WriteTime>;

/// Finds the rows that the target would acknowledge, but not keep as they are.
class Screen {
public:
    Screen(const Table& table, const ColumnDrops& drops, bool is_scylla);

    /// True for most tables.
    bool passes_all() const { return watched_.empty(); }
    /// Why the row must not be sent.
    std::optional<std::string> objection(const Batch& batch, size_t row) const;

private:
    struct Watched {
        const Column* column;
        std::optional<WriteTime> dropped_at;
        bool spoils_empty_elements;

        std::optional<std::string> objection(Cell value, WriteTime written) const;
    };

    std::map<size_t, Watched> watched_;  ///< By column
};

}  // namespace cqlferry::cql
