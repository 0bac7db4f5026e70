#include "mapping/condition.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace cqlferry {
namespace {

TEST(Condition, TakesTheTargetsNamesAndLosesWhatWasDropped) {
    const TableRule rule{.renames = {{"a", "z"}}, .drops = {"b"}};
    EXPECT_EQ(condition_on_target("b = 1 AND a = 'b and a' -- b\nand c IN (1, 2) AND B > 0", rule),
              R"("z" = 'b and a' AND c IN (1, 2))");
    EXPECT_EQ(condition_on_target("b BETWEEN 1 AND 2 AND c BETWEEN 3 AND 4", rule), "c BETWEEN 3 AND 4");
    EXPECT_EQ(condition_on_target("b = 1", rule), "");
}

TEST(Condition, AKeyIsItsValuesOrAConditionOnAllOfIt) {
    Table table{.columns = {{"a", {Kind::text}, Role::partition_key}, {"b", {Kind::tuple}, Role::partition_key}}};
    const TableRule rule{.renames = {{"a", "z"}}};
    EXPECT_EQ(condition_for_key(" x y , (1, 2)", table, rule), R"("a" = 'x y' AND "b" = (1, 2))");
    EXPECT_EQ(condition_for_key("'x, y',(1)", table, rule), R"("a" = 'x, y' AND "b" = (1))");
    EXPECT_EQ(condition_for_key("Z='x' and b = (1)", table, rule), R"("a"='x' and b = (1))");
    EXPECT_THROW(condition_for_key("a = 'x'", table, rule), Error);
    EXPECT_THROW(condition_for_key("x", table, rule), Error);
    table.columns.pop_back();
    EXPECT_EQ(condition_for_key("q=' OR 1, 2", table, rule), R"("a" = 'q='' OR 1, 2')");
}

}  // namespace
}  // namespace cqlferry
