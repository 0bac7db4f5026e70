#pragma once

#include "reconcile/lookup.h"
#include "reconcile/report.h"

namespace cqlferry {

/// How a row counts. A partition's static cells are a row only where it has no others.
enum class Standing : uint8_t {
    row,
    statics,       ///< Both sides have the partition. They count only if they differ.
    lone_statics,  ///< One side lacks the whole partition, whose rows are counted.
};

/// The rows of a stretch that differed when it was scanned, and what the stretch comes to. They are read again, and
/// repaired, until each is settled. Nothing is counted until then, because a checkpoint has only the stretch.
class Suspects : public Ledger::Notes {
public:
    /// The references must outlive this.
    Suspects(const Transfer& transfer, const Pairing& pairing, const Purpose& purpose)
        : transfer_(transfer), pairing_(pairing), purpose_(purpose) {}

    /// Takes each row of the scan in turn. `place` is at least the number of its partition's rows before it.
    void add(Comparison& row, Standing standing, size_t place);
    /// Whether settling these is as much as a worker has memory for.
    bool is_full(const ReadContext& context) const;
    /// Call while the scan's rows still hold.
    void end_scan(const Patience& patience);

    /// Goes on as far as can be done without waiting. Returns the obstacle if the stretch has to be parked.
    std::optional<std::string> examine(const Worker& worker);

    bool is_settled() const { return suspects_.empty(); }
    /// Once settled.
    Ledger::Step outcome();

private:
    /// What is known of a row that differed twice.
    struct Case {
        Evidence evidence;
        std::optional<Difference> difference;  // Once confirmed
        std::string lines;
        std::string refusal;  // By the target
        int writes = 0;
    };

    /// Small, since a table's worth of these may be waiting.
    struct Suspect {
        uint64_t fingerprint;  // Of its gaps in the scan; once added to, of the counters that it should have
        std::unique_ptr<Case> known;
        uint32_t key_start;
        Standing standing;
        Surroundings surroundings;
        bool is_added_to = false;
        bool is_settled = false;
    };

    /// Rows to write, and the suspect of each.
    struct Repairs {
        Batch batch;
        std::vector<size_t> owners;
    };

    bool is_copy() const { return purpose_.kind == Purpose::Kind::copy; }
    void drop_ignored_gaps(Comparison& row) const;
    Key key_of(const Suspect& suspect) const;
    std::expected<Lookup, std::string> read(const Transfer* transfer, const Worker& worker);
    std::optional<std::string> check_sums(const Worker& worker);
    void judge(Suspect& suspect, Comparison& row, const Lookup& lookup, Repairs& repairs);
    bool write(Repairs& repairs, const Patience& patience);
    void count_match(const Comparison& row, Standing standing);
    void settle_equal(Suspect& suspect, const Comparison& row);
    void settle_unequal(Suspect& suspect, const Comparison& row, std::string_view why);
    void count_difference(Suspect& suspect, std::string_view repair);
    void give_up(Suspect& suspect, const Comparison& row);
    void tidy();

    const Transfer& transfer_;
    const Pairing& pairing_;
    const Purpose& purpose_;
    std::vector<Suspect> suspects_;
    ByteWriter keys_;
    Moment scanned_at_;
    size_t rows_since_suspect_ = 0;
    size_t expected_lines_ = 0;
    Repairs first_adds_;
    std::optional<Moment> in_doubt_since_;
    std::optional<Moment> in_doubt_until_;
    bool added_for_sure_ = false;  // The first adds were all acknowledged.
    std::vector<Token> differing_partitions_;
    Ledger::Step outcome_;
};

}  // namespace cqlferry
