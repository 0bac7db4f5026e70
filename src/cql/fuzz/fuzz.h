#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "base/bytes.h"

// A mutation fuzzer for unit tests. By default a run is short and always the same. CQLFERRY_FUZZ_SECONDS makes each
// one last that long, and CQLFERRY_FUZZ_SEED chooses other inputs.

namespace cqlferry::cql::fuzz {

using Random = std::mt19937_64;

struct Corpus {
    std::vector<std::string> examples;  ///< Valid inputs
    std::vector<std::string> words;     ///< Pieces that mean something in the format
};

/// Throws an `Error` to refuse the input. Any other exception is a finding.
using Target = std::function<void(Bytes input, Random& random)>;

/// Gives `target` the examples, then mutations of them and of the mutations that it accepted. Each input ends where its
/// memory does, so that a sanitizer sees a read past it.
///
/// Returns the first finding, with its seed and input, or nothing. It is also a finding if an example is refused, or if
/// next to all mutations are accepted or refused, since such a run shows little.
std::string run(const Corpus& corpus, const Target& target);

/// For a target to report a finding.
void require(bool holds, const char* property);

}  // namespace cqlferry::cql::fuzz
