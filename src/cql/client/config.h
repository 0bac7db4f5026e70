#pragma once

#include <string>
#include <vector>

#include "cql/wire/requests.h"

namespace cqlferry::cql {

struct Address {
    std::string host;
    uint16_t port = 9042;

    friend bool operator==(const Address&, const Address&) = default;
};

struct TlsConfig {
    bool enabled = false;
    std::string ca_file;  ///< Empty for the system's authorities
    std::string cert_file;
    std::string key_file;
};

enum class Compression { automatic, lz4, none };

/// How to reach a cluster.
struct ClusterConfig {
    std::string side = "cluster";  ///< "source" or "target", for messages
    std::vector<Address> contacts;
    std::string user;
    std::string password;
    TlsConfig tls;
    std::string data_centre;  ///< Empty for that of the contacts
    Consistency consistency = Consistency::local_quorum;
    int protocol = 0;                                  ///< 0 for the highest that every node has
    Compression compression = Compression::automatic;  ///< LZ4, except over loopback
};

}  // namespace cqlferry::cql
