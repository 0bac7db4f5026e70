#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "model/type.h"

namespace cqlferry {

using TextMap = std::map<std::string, std::string>;

/// A table option's value: a CQL literal, or a map.
using Option = std::variant<std::string, TextMap>;
using Options = std::map<std::string, Option>;

enum class Role { partition_key, clustering, static_value, regular };

struct Column {
    std::string name;
    Type type;
    Role role = Role::regular;
    bool descending = false;
    std::string mask;  ///< The call after MASKED WITH, if any.

    bool in_key() const { return role <= Role::clustering; }
};

struct Index {
    std::string name;
    std::string target;      ///< As in CREATE INDEX, such as `keys(m)`.
    std::string class_name;  ///< Empty for a plain index.
    TextMap options;
};

struct View;

struct Table {
    std::string keyspace;
    std::string name;
    std::string id;               ///< Differs for a table that was dropped and created again.
    std::vector<Column> columns;  ///< Ordered by role, and the key's by position.
    Options options;
    bool compact = false;
    std::string row_expiry_column;  ///< ScyllaDB's column marked TTL, if any.
    std::vector<Index> indexes;
    std::vector<View> views;

    std::string full_name() const { return keyspace + "." + name; }
    size_t count(Role role) const;
    size_t partition_key_size() const { return count(Role::partition_key); }
    size_t key_size() const { return partition_key_size() + count(Role::clustering); }
    bool has_counters() const { return columns.back().type.kind == Kind::counter; }
    const Column* find(std::string_view column) const;
    bool has_index_on(const std::string& column) const;
    /// The value of an option that is a whole number.
    int64_t number_option(const std::string& option, int64_t otherwise) const;
};

struct View {
    Table table;
    std::string where;
    bool all_columns = false;
};

/// The part of one keyspace that a job is about.
struct Schema {
    std::string keyspace;
    TextMap replication;
    bool durable_writes = true;
    bool from_scylla = false;  ///< Some options mean other things there.
    std::vector<Type> types;   ///< User types, each after those that it uses.
    std::vector<Table> tables;
    std::vector<std::string> not_carried;  ///< What else the keyspace has, such as "function f".

    const Table* find(std::string_view table) const;
};

}  // namespace cqlferry
