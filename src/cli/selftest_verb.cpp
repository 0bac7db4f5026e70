#include <fmt/format.h>

#include <iostream>

#include "cli/verbs.h"
#include "job/selftest.h"
#include "text/quantities.h"

namespace cqlferry::cli {

ExitCode run_selftest(Invocation& invocation) {
    const JobOptions& options = invocation.command.job;
    std::array<size_t, 3> counts{};
    Json& checks = invocation.result["checks"] = Json::array();
    const auto report = [&](const Check& check) {
        const auto outcome = std::to_underlying(check.outcome);
        ++counts.at(outcome);
        checks.push_back({{"name", check.name},
                          {"outcome", std::array{"passed", "skipped", "failed"}.at(outcome)},
                          {"detail", check.detail.empty() ? Json() : Json(check.detail)}});
        if (invocation.command.json) return;
        std::cout << fmt::format("{:8} {}{}{}\n", std::array{"passed", "skipped", "FAILED"}.at(outcome), check.name,
                                 check.detail.empty() ? "" : ": ", printable(check.detail, 500))
                  << std::flush;
    };
    const std::string server =
        selftest(options.target.url.empty() ? options.source : options.target, report, invocation.patience);
    invocation.result["server"] = server;
    const auto [passed, skipped, failures] = counts;
    invocation.text << fmt::format("{}: {} passed, {} skipped, {} failed.{}\n", server, passed, skipped, failures,
                                   failures > 0 ? " Do not rely on cqlferry for what failed." : "");
    return failures > 0 ? failed : complete;
}

}  // namespace cqlferry::cli
