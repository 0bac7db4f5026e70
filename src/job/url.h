#pragma once

#include <string>
#include <vector>

#include "cql/client/config.h"

namespace cqlferry {

/// `cql://[user@]host[:port][,host…][/keyspace[/table]]`
struct CqlUrl {
    std::string user;
    std::vector<cql::Address> hosts;
    std::string keyspace;  ///< As typed, with any quotes
    std::string table;

    /// Refuses anything else, without ever repeating a password. `side` is "source" or "target".
    static CqlUrl parse(std::string_view text, std::string_view side);

    /// Without the user, and with the hosts in order.
    std::string canonical() const;
    /// `keyspace` or `keyspace/table`
    std::string path() const { return keyspace + (table.empty() ? "" : "/") + table; }
};

}  // namespace cqlferry
