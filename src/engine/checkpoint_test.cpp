#include "engine/checkpoint.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace cqlferry {
namespace {

// Users have stored this format, so it has to stay readable.
constexpr auto version_1 = R"({"version":1,"definition":"d","finished":false,"witnesses":["ab:7"],"synced":[],
"acknowledged":[{"name":"k.t","source_identity":"s","target_mark":"m 5","rejects_size":9,
"counts":{"written":3,"rejected":2,"skipped":1},"remaining":[{"place":"p","share":0.25}]}]})";

TEST(JobFolder, OpensVersion1AndRefusesALaterOne) {
    const std::filesystem::path state = testing::TempDir() + fmt::format("cqlferry-checkpoint-{}", getpid());
    const JobFolder folder(state, "job");
    const Books books = folder.copy_books();
    EXPECT_FALSE(books.load());
    EXPECT_THROW(JobFolder(state, "job"), Error);

    replace_file(state / "job/checkpoint.json", version_1);
    const Checkpoint checkpoint = books.load().value_or(Checkpoint());
    const TableProgress& table = checkpoint.acknowledged.at(0);
    EXPECT_EQ(checkpoint.witnesses, std::vector<std::string>{"ab:7"});
    EXPECT_EQ(std::tuple(table.target_mark, table.counts.read(), table.rejects_size), std::tuple("m 5", 6, 9));
    EXPECT_EQ(std::tuple(table.remaining.at(0).place, table.remaining.at(0).share), std::tuple("p", 0.25));

    replace_file(state / "job/checkpoint.json", std::string(version_1).replace(11, 1, "2"));
    EXPECT_THROW(books.load(), Error);
    std::filesystem::remove_all(state);
}

}  // namespace
}  // namespace cqlferry
