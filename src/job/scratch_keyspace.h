#pragma once

#include <expected>

#include "connectors/cql/server.h"

namespace cqlferry {

/// A keyspace with a random name, which is dropped with this object. It is looked at with plain statements, which share
/// nothing with the way that copies read and write.
class ScratchKeyspace {
public:
    /// `patience` must outlive this.
    ScratchKeyspace(const cql::ClusterConfig& cluster, const Patience& patience);
    ScratchKeyspace(const ScratchKeyspace&) = delete;
    ScratchKeyspace& operator=(const ScratchKeyspace&) = delete;
    ~ScratchKeyspace();

    const std::string& name() const { return name_; }
    const cql::Server& server() const { return server_; }

    /// `$T` in the statement stands for the table, and `$K` for the keyspace. Returns the server's refusal, if any.
    std::expected<std::vector<cql::Record>, std::string> try_run(std::string statement, const std::string& table = "");
    std::vector<cql::Record> run(const std::string& statement, const std::string& table = "");

    /// The first value, or readable write time or expiry, in which two tables differ.
    std::optional<std::string> difference(const std::string& table, const std::string& other);

private:
    const Patience& patience_;
    const std::string name_;
    cql::Session session_;
    const cql::Server server_;
};

}  // namespace cqlferry
