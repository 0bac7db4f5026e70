#include "job/selftest.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "job/endpoints.h"
#include "job/job.h"
#include "job/scratch_keyspace.h"
#include "job/selftest_tables.h"

namespace cqlferry {
namespace {

using Names = std::vector<std::string>;

std::string copy_of(const std::string& table) { return table + "_copy"; }

void expect(bool holds, std::string_view otherwise) {
    if (!holds) fail("{}", otherwise);
}

class Selftest {
public:
    Selftest(const SideOptions& cluster, ScratchKeyspace& keyspace, const std::function<void(const Check&)>& report,
             const Patience& patience)
        : keyspace_(keyspace), report_(report), patience_(patience) {
        options_.source = cluster;
        options_.source.url =
            cluster.url.substr(0, cluster.url.find('/', cluster.url.find("://") + 3)) + "/" + keyspace.name();
        options_.target = options_.source;
        options_.unreadable.ttl = cql::UnreadableTimes::Ttl::row;
        options_.state = std::filesystem::temp_directory_path() / keyspace.name();
    }

    Selftest(const Selftest&) = delete;
    Selftest& operator=(const Selftest&) = delete;

    ~Selftest() {
        std::error_code ignored;
        std::filesystem::remove_all(options_.state, ignored);
    }

    void run() {
        for (const std::string& statement : specimen_types()) keyspace_.run(statement);
        for (const Specimen& specimen : specimens()) try_specimen(specimen);
        check("a second copy changes nothing, lists and counters included", [&] {
            copy(tables_);
            for (const std::string& table : tables_) expect_same(table);
        });
        check("verify finds the copies equal",
              [&] { expect(verify(tables_, {}).remaining == 0, "it found differences"); });
        check("what expires leaves no row behind", [&] { check_expiry(); });
        check("newer writes and deletions on the target win over a copy", [&] { check_newer_wins(); });
        check("verify finds missing, extra and different rows", [&] { check_verify(); });
        check("repair takes where times tie, and leaves what is newer", [&] { check_repair(); });
        check("repair overwrites and deletes when told to", [&] { check_forced_repair(); });
    }

private:
    void check(const std::string& name, const std::function<void()>& body) {
        Check result{name};
        try {
            body();
        } catch (const Error& error) {
            if (error.kind() == Error::Kind::unfinished) throw;
            result = {name, Check::Outcome::failed, error.what()};
        }
        report_(result);
    }

    void try_specimen(const Specimen& specimen) {
        const auto created = keyspace_.try_run("CREATE TABLE IF NOT EXISTS $T " + specimen.definition, specimen.name);
        if (!created && specimen.is_optional)
            return report_({specimen.shows, Check::Outcome::skipped, created.error()});
        check(specimen.shows, [&] {
            if (!created) fail("{}", created.error());
            for (const std::string& write : specimen.writes) keyspace_.run(write, specimen.name);
            copy({specimen.name});
            expect_same(specimen.name);
            tables_.push_back(specimen.name);
        });
    }

    JobOptions job_for(const Names& tables) {
        expect(!tables.empty(), "no table could be copied");
        JobOptions options = options_;
        options.name = fmt::format("job-{}", ++jobs_);
        for (const std::string& table : tables) options.mapping.tables.push_back({table, copy_of(table)});
        return options;
    }

    static Counts complete(Stage& stage) {
        stage.run();
        stage.finish();
        return total_of(stage.status());
    }

    void copy(const Names& tables) {
        Job job(job_for(tables), patience_);
        expect(complete(job.prepare_copy()).rejected == 0, "rows were rejected");
    }

    Findings verify(const Names& tables, Purpose purpose) {
        JobOptions options = job_for(tables);
        options.verify = purpose;
        Job job(options, patience_);
        return complete(job.prepare_verify()).found;
    }

    void expect_same(const std::string& table) {
        if (const auto difference = keyspace_.difference(table, copy_of(table))) fail("{}: {}", table, *difference);
    }

    size_t count(const std::string& select, const std::string& table) { return keyspace_.run(select, table).size(); }

    void check_expiry() {
        const std::string table = "brief";
        keyspace_.run("CREATE TABLE IF NOT EXISTS $T (k int PRIMARY KEY, v int, m map<int, int>)", table);
        copy({table});
        // On a slow cluster the rows may be gone before they are seen on the target.
        for (std::chrono::seconds ttl = 3s; ttl < 2min; ttl *= 3) {
            for (const char* write : {"INSERT INTO $T (k, v, m) VALUES (1, 1, {{1: 1}}) USING TTL {}",
                                      "UPDATE $T USING TTL {} SET v = 1 WHERE k = 2"})
                keyspace_.run(fmt::format(fmt::runtime(write), ttl.count()), table);
            const Moment gone = Clock::now() + ttl + 3s;
            copy({table});
            if (count("SELECT * FROM $T", copy_of(table)) < 2) continue;
            pause_for(gone - Clock::now(), patience_.stop);
            return expect(count("SELECT * FROM $T", copy_of(table)) == 0, "rows have outlived their TTL");
        }
        fail("rows with a TTL did not arrive");
    }

    /// The checks from here on build on each other.
    void check_newer_wins() {
        keyspace_.run("CREATE TABLE IF NOT EXISTS $T (k int PRIMARY KEY, v int, l list<int>)", spoiled_);
        for (int k = 1; k <= 5; ++k)
            keyspace_.run(fmt::format("INSERT INTO $T (k, v, l) VALUES ({}, 1, [1, 2]) USING TIMESTAMP 1000", k),
                          spoiled_);
        // Where a list's times cannot be read, a copy writes it at the time of the read.
        keyspace_.run("DELETE l FROM $T USING TIMESTAMP 1000 WHERE k IN (2, 4)", spoiled_);
        copy({spoiled_});
        keyspace_.run("UPDATE $T USING TIMESTAMP 2000 SET v = 0 WHERE k = 1", copy_of(spoiled_));
        keyspace_.run("DELETE FROM $T USING TIMESTAMP 2000 WHERE k = 2", copy_of(spoiled_));
        copy({spoiled_});
        expect(count("SELECT * FROM $T WHERE v = 1 ALLOW FILTERING", copy_of(spoiled_)) == 3,
               "the copy overwrote them");
    }

    void check_verify() {
        for (const char* write :
             {"UPDATE $T USING TIMESTAMP 1000 SET v = 9 WHERE k = 3", "DELETE FROM $T USING TIMESTAMP 1000 WHERE k = 4",
              "UPDATE $T USING TIMESTAMP 2000 SET l = l + [3, 1] WHERE k = 5",
              "INSERT INTO $T (k, v) VALUES (6, 1) USING TIMESTAMP 1000"})
            keyspace_.run(write, copy_of(spoiled_));
        const Findings found = verify({spoiled_}, {});
        expect(
            found.missing == 2 && found.extra == 1 && found.different == 3,
            fmt::format("it found {}, {} and {} in place of 2, 1 and 3", found.missing, found.extra, found.different));
    }

    void check_repair() {
        const Findings found = verify({spoiled_}, {Purpose::Kind::repair});
        expect(count("SELECT * FROM $T WHERE k IN (1, 2) AND v = 1 ALLOW FILTERING", copy_of(spoiled_)) == 0,
               "it overwrote what is newer");
        expect(found.repaired >= 2 &&
                   count("SELECT * FROM $T WHERE k IN (3, 4) AND v = 1 ALLOW FILTERING", copy_of(spoiled_)) == 2,
               "it did not take");
    }

    void check_forced_repair() {
        const Findings found = verify({spoiled_}, {Purpose::Kind::repair, {true, true}});
        const auto values = [&](const std::string& table) {
            return join(keyspace_.run("SELECT JSON * FROM $T", table), "",
                        [](const auto& row) { return row.text("[json]"); });
        };
        expect(found.remaining == 0 && values(spoiled_) == values(copy_of(spoiled_)), "differences remain");
    }

    ScratchKeyspace& keyspace_;
    const std::function<void(const Check&)>& report_;
    const Patience& patience_;
    const std::string spoiled_ = "spoiled";
    JobOptions options_;
    int jobs_ = 0;
    Names tables_;  // Those that were copied well
};

}  // namespace

std::string selftest(SideOptions cluster, const std::function<void(const Check&)>& report, const Patience& patience) {
    cluster.cluster = cluster_of(cluster);
    ScratchKeyspace keyspace(cluster.cluster, patience);
    Selftest(cluster, keyspace, report, patience).run();
    return keyspace.server().name();
}

}  // namespace cqlferry
