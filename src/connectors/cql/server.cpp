#include "connectors/cql/server.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace cqlferry::cql {

Server Server::of(Session& session, const Patience& patience) {
    Server server{.is_scylla = session.extensions().is_scylla,
                  .has_tablets = session.extensions().tablets,
                  .shards = session.extensions().sharding.shards,
                  .data_centre = session.data_centre()};
    const auto records = [&](const char* text) {
        return session.try_query(text, patience).value_or(std::vector<Record>());
    };
    std::string release = session.release();
    if (server.is_scylla) {
        for (const Record& record : records("SELECT version FROM system.versions")) release = record.text("version");
    } else {
        for (const Record& record : records("SELECT name, value FROM system_views.settings")) {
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
