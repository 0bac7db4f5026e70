#pragma once

#include <cstdint>
#include <vector>

#include "model/token.h"

namespace cqlferry {

/// That share of a range, as a piece at a random place in each of many equal parts of it.
std::vector<TokenRange> sample_of(TokenRange range, double share, uint64_t seed);

/// The share of all partitions that differ is at most this, with 95% confidence.
double upper_bound_of(uint64_t differing, uint64_t sampled);

}  // namespace cqlferry
