#pragma once

#include "job/options.h"

namespace cqlferry {

struct Check {
    enum class Outcome { passed, skipped, failed };

    std::string name;
    Outcome outcome = Outcome::passed;
    std::string detail;  ///< Unless it passed
};

/// Copies, verifies and repairs tables inside a scratch keyspace of one cluster, and tells `report` of each check.
/// Returns the server's name.
std::string selftest(SideOptions cluster, const std::function<void(const Check&)>& report, const Patience& patience);

}  // namespace cqlferry
