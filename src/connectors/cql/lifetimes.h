#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/cql/scan.h"
#include "model/elements.h"

namespace cqlferry::cql {

/// The elements of a value whose times cannot be read. A single-cell value is one.
std::vector<Element> unreadable_elements(const Type& type, Cell value);

/// Finds out which things in a page expire, where the server will not say: the markers of rows that have no readable
/// cell, and the elements of some collections. A read that is made as if in the far future returns only what is
/// permanent; an ordinary read after it tells what expires from what was just deleted.
class Lifetimes {
public:
    enum class Fate : uint8_t { unknown, permanent, expiring, gone };

    explicit Lifetimes(const Scan& scan) : scan_(scan) {}

    /// The fate of each element of a column in a row of the page, or of the marker if `column` is null. The first call
    /// makes it a question. The row's bytes must outlive this.
    std::span<const Fate> fates(std::span<const Cell> row, const ScanColumn* column);

    bool has_unknowns() const;
    /// Whether every answer is `permanent`, which is what unknowns are taken for meanwhile.
    bool all_permanent() const;

    /// Takes in a row of a later read.
    void observe(std::span<const Cell> row);
    /// Ends a later read: each unknown that it saw, or did not see, gets that fate.
    void conclude(Fate if_seen, Fate if_not_seen);

private:
    struct Question {
        const ScanColumn* column;
        Cell value;
        std::vector<Fate> fates;
        std::vector<bool> seen;
    };

    std::string key_of(std::span<const Cell> row, bool for_statics) const;
    static void observe(Question& question, Cell value);
    bool any_fate(const auto& test) const;

    const Scan& scan_;
    std::unordered_map<std::string, std::vector<Question>> questions_;  // By row, or by partition for statics
};

}  // namespace cqlferry::cql
