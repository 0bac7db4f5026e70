#pragma once

#include <atomic>

#include "cql/client/session.h"

namespace cqlferry::cql {

/// The statements that write one table, each prepared when first needed. Any thread may call it.
///
/// An INSERT takes its values, then the write time and TTL. An UPDATE takes the write time and TTL, its values, then
/// the key. The TTL is always given, so the table's default never applies. A DELETE takes the write time, then the
/// key. Statements about counters take no times.
class Statements {
public:
    enum class Form {
        insert,          ///< The marker, and every single-cell regular column
        update_regular,  ///< Every regular column but the lists
        update_static,   ///< Every static column but the lists
        update,          ///< One column: sets it, adds to it, or for a list prepends to it
        remove,          ///< One collection: removes all elements with these values, or keys
        erase,           ///< One column
        erase_row,
        put,     ///< One list, on ScyllaDB: sets the element with this identity
        select,  ///< One list, by key alone
    };

    Statements(Session& session, const Table& table);

    const StatementId& get(Form form, size_t column, const Patience& patience) {
        const Prepared* prepared = prepared_[index(form, column)].load(std::memory_order_acquire);
        return (prepared ? prepared : prepare(form, column, patience))->statement;
    }

    /// The columns of a form that has several.
    const std::vector<uint32_t>& columns(Form form) const { return columns_[std::to_underlying(form)]; }
    /// How many key cells a statement about that column takes.
    size_t key_size(size_t column) const {
        return table_.columns[column].role == Role::static_value ? partition_key_size_ : key_size_;
    }
    bool is_list(size_t column) const { return table_.columns[column].type.is_multi_cell_list(); }
    /// How many values an update of that column takes: for a user type, one for each field.
    size_t value_count(size_t column) const {
        const Type& type = table_.columns[column].type;
        return type.kind == Kind::user && !type.frozen ? type.fields.size() : 1;
    }

private:
    size_t index(Form form, size_t column) const { return std::to_underlying(form) * table_.columns.size() + column; }
    const Prepared* prepare(Form form, size_t column, const Patience& patience);
    std::string text(Form form, size_t column) const;
    std::string assignment(size_t column) const;
    std::string where(size_t key_size) const;

    Session& session_;
    const Table& table_;
    const size_t partition_key_size_;
    const size_t key_size_;
    std::array<std::vector<uint32_t>, 3> columns_;
    std::vector<std::atomic<const Prepared*>> prepared_;  // The session keeps them.
};

}  // namespace cqlferry::cql
