#include "connectors/cql/server.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "cql/lang/ddl.h"

namespace cqlferry::cql {

namespace {

int replicas_needed(Consistency consistency, int factor) {
    switch (consistency) {
        case Consistency::one:
        case Consistency::local_one: return 1;
        case Consistency::two: return 2;
        case Consistency::three: return 3;
        case Consistency::all: return factor;
        default: return factor / 2 + 1;
    }
}

}  // namespace

Server Server::of(Session& session, const Patience& patience) {
    Server server{.is_scylla = session.extensions().is_scylla,
                  .has_tablets = session.extensions().tablets,
                  .shards = session.extensions().sharding.shards,
                  .data_centre = session.data_centre()};

    std::string release = session.release();
    if (server.is_scylla) {
        for (const Record& record : session.query("SELECT version FROM system.versions", patience))
            release = record.text("version");
    } else {
        const auto settings = session.try_query("SELECT name, value FROM system_views.settings", patience);
        for (const Record& record : settings.value_or(std::vector<Record>())) {
            server.settings[record.text("name")] = record.text("value");
        }
    }
    const std::vector<std::string> numbers = split(release, '.');
    for (size_t i = 0; i < std::min(numbers.size(), server.version.size()); ++i) {
        std::from_chars(numbers[i].data(), numbers[i].data() + numbers[i].size(), server.version[i]);
    }
    for (const auto topology = session.topology(); const Host& host : topology->hosts) {
        ++server.nodes_by_data_centre[host.data_centre];
    }
    return server;
}

std::string Server::name() const {
    return fmt::format("{} {}.{}", is_scylla ? "ScyllaDB" : "Cassandra", version[0], version[1]);
}

int Server::copies(const TextMap& replication) const {
    int total = 0;
    for (const auto& [name, factor] : replication_factors(replication)) {
        int members = 0;
        for (const auto& [other, size] : nodes_by_data_centre) members += name.empty() || name == other ? size : 0;
        total += std::min(factor, members);
    }
    return total;
}

std::optional<std::string> Server::shortfall(const TextMap& replication, Consistency consistency) const {
    if (replication_factors(replication).empty()) return std::nullopt;
    TextMap counted = replication;
    if (consistency == Consistency::local_one || consistency == Consistency::local_quorum) {
        std::erase_if(counted, [&](const auto& entry) {
            return entry.first != data_centre && entry.first != "replication_factor";
        });
    }
    int factor = 0;
    for (const auto& [name, count] : replication_factors(counted)) factor += count;
    const int needed = replicas_needed(consistency, factor);
    if (copies(counted) >= needed) return std::nullopt;
    return fmt::format("with replication = {} has {} of the {} replicas that {} needs, seen from data centre {}",
                       to_cql(replication), copies(counted), needed, name_of(consistency), data_centre);
}

std::optional<std::string> Server::setting(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
        if (settings.contains(name)) return settings.at(name);
    }
    return std::nullopt;
}

double Server::number_setting(const char* name, double otherwise) const {
    return setting({name}).and_then(parse_number<double>).value_or(otherwise);
}

std::string cluster_identity(const Session& session) { return to_hex(session.topology()->hosts.front().id); }

}  // namespace cqlferry::cql
