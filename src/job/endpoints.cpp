#include "job/endpoints.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

namespace cqlferry {
namespace {

std::string password_of(const SideOptions& side, const std::string& user) {
    if (!side.password_file.empty()) {
        const std::string text = read_file(side.password_file);
        return text.substr(0, text.find_first_of("\r\n"));
    }
    const char* variable = side.cluster.side == "source" ? "CQLFERRY_SOURCE_PASSWORD" : "CQLFERRY_TARGET_PASSWORD";
    if (const char* password = secure_getenv(variable)) return password;
    const std::string prompt = fmt::format("Password of {} on the {}: ", user, side.cluster.side);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only one thread asks.
    if (const char* typed = isatty(STDIN_FILENO) ? getpass(prompt.c_str()) : nullptr) return typed;
    refuse("{} needs a password on the {}: set {}, or use --{}-password-file", user, side.cluster.side, variable,
           side.cluster.side);
}

}  // namespace

CqlUrl url_of(const SideOptions& side) { return CqlUrl::parse(side.url, side.cluster.side); }

cql::ClusterConfig cluster_of(const SideOptions& side) {
    const CqlUrl url = url_of(side);
    cql::ClusterConfig cluster = side.cluster;
    cluster.contacts = url.hosts;
    cluster.user = url.user;
    if (url.user.empty() && !side.password_file.empty())
        refuse("--{}-password-file needs a user, as in cql://USER@HOST", cluster.side);
    if (!url.user.empty() && cluster.password.empty()) cluster.password = password_of(side, url.user);
    cql::TlsConfig& tls = cluster.tls;
    if (tls.cert_file.empty() && !tls.key_file.empty()) refuse("--{0}-key needs --{0}-cert", cluster.side);
    tls.enabled |= !tls.ca_file.empty() || !tls.cert_file.empty();
    return cluster;
}

}  // namespace cqlferry
