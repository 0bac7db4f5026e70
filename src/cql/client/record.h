#pragma once

#include <map>
#include <string>
#include <vector>

#include "cql/wire/responses.h"
#include "model/schema.h"

namespace cqlferry::cql {

/// A row of a small result, such as a system table's, with its values copied and found by name.
/// A column that is null reads like one that this server does not have.
class Record {
public:
    struct Field {
        Type type;
        std::string bytes;
    };

    const std::map<std::string, Field>& fields() const { return fields_; }
    bool has(const std::string& name) const { return fields_.contains(name); }

    /// The bytes, or none.
    std::string text(const std::string& name) const;
    int64_t number(const std::string& name, int64_t otherwise = 0) const;
    /// The bytes of each item of a list or set.
    std::vector<std::string> list(const std::string& name) const;
    TextMap map(const std::string& name) const;

    /// `rows` must have its metadata.
    static std::vector<Record> all_of(const Rows& rows);

private:
    std::map<std::string, Field> fields_;
};

}  // namespace cqlferry::cql
