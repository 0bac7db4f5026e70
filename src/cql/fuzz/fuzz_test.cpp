#include "cql/fuzz/fuzz.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace cqlferry::cql::fuzz {
namespace {

TEST(Fuzzer, FindsALengthThatIsTrusted) {
    const std::string finding = run({{"\3abc"}}, [](Bytes input, Random&) {
        if (input.empty()) fail("no length");
        require(static_cast<uint8_t>(input[0]) < input.size(), "the length fits");
    });
    EXPECT_TRUE(finding.starts_with("it does not hold that the length fits; seed ")) << finding;
}

TEST(Fuzzer, DoesNotPassATargetThatRefusesItsExample) {
    const std::string finding = run({{"a"}}, [](Bytes, Random&) { fail("no"); });
    EXPECT_TRUE(finding.ends_with("round 0, input 0x61")) << finding;
}

}  // namespace
}  // namespace cqlferry::cql::fuzz
