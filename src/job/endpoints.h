#pragma once

#include "job/options.h"
#include "job/url.h"

namespace cqlferry {

CqlUrl url_of(const SideOptions& side);

/// All that it takes to connect. May prompt for the password, so call it once for a side.
cql::ClusterConfig cluster_of(const SideOptions& side);

}  // namespace cqlferry
