#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "connectors/cql/sink.h"
#include "connectors/cql/source.h"
#include "engine/pass.h"
#include "mapping/mapping.h"
#include "reconcile/pairing.h"

namespace cqlferry {

struct SideOptions {
    std::string url;
    cql::ClusterConfig cluster;  ///< Less what the URL says, and the password
    std::string password_file;
};

/// All that the user has asked for. The command line and job files fill it.
struct JobOptions {
    SideOptions source{.cluster = {.side = "source"}};
    SideOptions target{.cluster = {.side = "target"}};  ///< No URL, to look at the source alone
    MappingRules mapping;
    std::optional<TokenRange> tokens;
    cql::UnreadableTimes unreadable;
    cql::SchemaChoices schema;

    std::string name;  ///< Empty for one that follows from the definition
    std::filesystem::path state = ".cqlferry";
    Purpose verify;
    PassSettings pass{.workers = 0};  ///< No workers, for as many as suit the clusters
    Duration wait = 10min;            ///< For a cluster that is not serving
};

}  // namespace cqlferry
