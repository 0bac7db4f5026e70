#include "reconcile/suspects.h"

#include <algorithm>
#include <ranges>

#include "engine/rejects.h"
#include "text/literal.h"

namespace cqlferry {
namespace {

/// Reading this many rows between two suspects costs about as much as another request.
constexpr size_t longest_gap_in_a_run = 64;
constexpr size_t near_start = 256;
constexpr size_t usual_line_size = 400;
/// For a row that keeps differing in new ways.
constexpr int most_writes = 6;

}  // namespace

void Suspects::drop_ignored_gaps(Comparison& row) const {
    if (is_copy()) std::erase_if(row.gaps, [](const Gap& gap) { return gap.source.empty(); });
}

void Suspects::add(Comparison& row, Standing standing, size_t place) {
    outcome_.counts.found.partitions += place == 0;
    drop_ignored_gaps(row);
    if (row.gaps.empty()) {
        count_match(row, standing);
        ++rows_since_suspect_;
        return;
    }
    const Key key((row.source ? row.source : row.target).cells().first(pairing_.regions().order().key_size()));
    Suspect& suspect = suspects_.emplace_back(
        fingerprint_of(row.gaps), nullptr, keys_.size(), standing,
        Surroundings{std::exchange(rows_since_suspect_, 0) > longest_gap_in_a_run, place < near_start});
    keys_.cell(Cell::of(key.bytes()));

    // A row that the target certainly lacks is added at once. If an increment was in flight, reading back shows it.
    if (is_copy() && !row.target && !pairing_.is_filtered && !pairing_.sorted) {
        Batch& batch = first_adds_.batch;
        if (batch.size() == 0) {
            batch.reset(row.source.cells().size());
            batch.read_at = row.source.batch->read_at;
            batch.source_bytes = row.source.batch->source_bytes;
        }
        batch.add(row.source);
        first_adds_.owners.push_back(suspects_.size() - 1);
        suspect.fingerprint = fingerprint_of(row.source_atoms);
        suspect.is_added_to = true;
    } else {
        expected_lines_ += row.source && row.target ? std::min(row.gaps.size(), row.table.columns.size()) : 1;
    }
}

bool Suspects::is_full(const ReadContext& context) const {
    return expected_lines_ * usual_line_size > context.batch_bytes;
}

void Suspects::end_scan(const Patience& patience) {
    scanned_at_ = Clock::now();
    if (!first_adds_.owners.empty()) added_for_sure_ = write(first_adds_, patience);
    first_adds_ = {};
    tidy();
}

Key Suspects::key_of(const Suspect& suspect) const {
    return Key::from_bytes(std::string(ByteReader(keys_.bytes().substr(suspect.key_start)).cell().bytes()));
}

std::expected<Lookup, std::string> Suspects::read(const Transfer* transfer, const Worker& worker) {
    const auto keys = suspects_ | std::views::transform([&](const Suspect& suspect) { return key_of(suspect); });
    return look_up(keys | std::ranges::to<std::vector>(),
                   suspects_ | std::views::transform(&Suspect::surroundings) | std::ranges::to<std::vector>(), transfer,
                   pairing_, worker);
}

std::optional<std::string> Suspects::examine(const Worker& worker) {
    const Patience& patience = worker.reading.patience;
    if (auto obstacle = check_sums(worker)) return obstacle;
    for (bool reads_back = true; reads_back && !is_settled();) {
        const auto lookup = read(&transfer_, worker);
        if (!lookup) return lookup.error();
        Repairs repairs;
        repairs.batch.reset(transfer_.table.columns.size());
        repairs.batch.read_at = lookup->time.began;
        Comparison row(transfer_.table, purpose_.rules.clock_skew);
        for (size_t i = 0; i < suspects_.size(); ++i) {
            row.compare(lookup->source[i], lookup->target[i], lookup->time.now);
            drop_ignored_gaps(row);
            judge(suspects_[i], row, *lookup, repairs);
            repairs.owners.resize(repairs.batch.size(), i);
            if (suspects_[i].is_settled) suspects_[i].known.reset();
        }
        // An increment that was in flight shows only after a pause.
        reads_back = !repairs.owners.empty() && write(repairs, patience) && !transfer_.table.has_counters();
        tidy();
    }
    if (!is_settled() && in_doubt_since_ && Clock::now() - *in_doubt_since_ > patience.limit)
        return "the target does not acknowledge their writes";
    return std::nullopt;
}

/// A copy is done with the counters that are now what the source's were.
std::optional<std::string> Suspects::check_sums(const Worker& worker) {
    if (!is_copy() || std::ranges::none_of(suspects_, &Suspect::is_added_to)) return std::nullopt;
    const auto lookup = read(nullptr, worker);
    if (!lookup) return lookup.error();
    std::vector<Atom> atoms;
    for (auto&& [i, suspect] : suspects_ | std::views::enumerate) {
        split_row(transfer_.table, lookup->target[i], atoms);
        suspect.is_settled = suspect.is_added_to && fingerprint_of(atoms) == suspect.fingerprint;
        outcome_.counts.written += suspect.is_settled && suspect.standing == Standing::row;
    }
    tidy();
    return std::nullopt;
}

void Suspects::judge(Suspect& suspect, Comparison& row, const Lookup& lookup, Repairs& repairs) {
    if (row.gaps.empty()) return settle_equal(suspect, row);
    if (!suspect.known) {
        suspect.known = std::make_unique<Case>();
        if (fingerprint_of(row.gaps) == suspect.fingerprint) suspect.known->evidence.seen_before(scanned_at_);
        if (suspect.is_added_to && added_for_sure_ && !row.target)
            suspect.known->refusal = to_string(Hindrance::deleted_counter);
    }
    Case& known = *suspect.known;
    if (is_copy() && !known.refusal.empty()) return settle_unequal(suspect, row, known.refusal);
    const auto confirmed = known.evidence.observe(
        row, lookup.time, {purpose_.pause(), purpose_.writes() && transfer_.table.has_counters()});
    if (!known.evidence.has_gaps()) return settle_equal(suspect, row);
    if (known.evidence.has_unconfirmed_gaps() && !known.evidence.is_exhausted()) return;
    if (confirmed.empty()) return give_up(suspect, row);

    if (!known.difference) {
        known.difference = suspect.standing == Standing::statics ? Difference::different : difference_of(row);
        if (purpose_.kind == Purpose::Kind::report || purpose_.kind == Purpose::Kind::repair)
            known.lines = open_lines(row, *known.difference, confirmed);
    }
    if (!purpose_.writes()) return settle_unequal(suspect, row, "");
    if (!known.refusal.empty()) return settle_unequal(suspect, row, known.refusal);
    if (known.writes == most_writes) return settle_unequal(suspect, row, "it keeps changing on one side alone");

    const auto hindrance = add_repair(row, confirmed, purpose_.rules, lookup.source_time, repairs.batch);
    if (!hindrance) {
        suspect.fingerprint = fingerprint_of(row.source_atoms);
        suspect.is_added_to = true;
    } else {
        outcome_.counts.found.newer += hindrance == Hindrance::newer && suspect.standing != Standing::lone_statics;
        settle_unequal(suspect, row, to_string(*hindrance));
    }
}

/// Returns whether every row's outcome is known.
bool Suspects::write(Repairs& repairs, const Patience& patience) {
    const WriteResult result = transfer_.sink->write(repairs.batch, patience);
    const bool is_sure = !result.stale && !result.in_doubt_until;
    in_doubt_until_ = result.in_doubt_until;
    in_doubt_since_ = is_sure ? std::nullopt : std::optional(in_doubt_since_.value_or(Clock::now()));
    for (const auto& [row, reason] : result.rejections) {
        std::unique_ptr<Case>& known = suspects_[repairs.owners[row]].known;
        if (!known) known = std::make_unique<Case>();
        known->refusal = reason;
    }
    repairs.owners.erase(std::ranges::unique(repairs.owners).begin(), repairs.owners.end());
    for (const size_t owner : repairs.owners) {
        if (Case* known = suspects_[owner].known.get()) {
            known->evidence.note_write(is_sure);
            known->writes += is_sure;
        }
    }
    return is_sure;
}

void Suspects::count_match(const Comparison& row, Standing standing) {
    if (!row.source) return;
    Counts& counts = outcome_.counts;
    (is_copy() ? counts.written : counts.found.matching) += standing == Standing::row;
    counts.found.retimed += row.is_retimed && standing == Standing::row;
}

void Suspects::settle_equal(Suspect& suspect, const Comparison& row) {
    suspect.is_settled = true;
    if (is_copy() || !suspect.known || !suspect.known->difference) return count_match(row, suspect.standing);
    count_difference(suspect, "repaired");
    outcome_.counts.found.repaired += suspect.standing != Standing::lone_statics;
}

void Suspects::settle_unequal(Suspect& suspect, const Comparison& row, std::string_view why) {
    suspect.is_settled = true;
    if (is_copy()) {
        ++outcome_.counts.rejected;
        outcome_.lines += format_reject(transfer_.table, row.source, std::string(why));
    } else {
        count_difference(suspect, why);
        ++outcome_.counts.found.remaining;
    }
}

void Suspects::count_difference(Suspect& suspect, std::string_view repair) {
    count_of(outcome_.counts.found, suspect.known->difference.value_or(Difference::different)) +=
        suspect.standing != Standing::lone_statics;
    close_lines(suspect.known->lines, repair, outcome_.lines);
    if (purpose_.sample < 1)
        differing_partitions_.push_back(pairing_.regions().order().token_of(key_of(suspect).cells()));
}

/// A cell that both sides keep overwriting ends as the last write has it. A counter does not.
void Suspects::give_up(Suspect& suspect, const Comparison& row) {
    if (!transfer_.table.has_counters() || purpose_.kind == Purpose::Kind::count) {
        ++outcome_.counts.found.changing;
        return settle_equal(suspect, row);
    }
    const Key key = key_of(suspect);
    const Regions& regions = pairing_.regions();
    outcome_.parked.push_back({regions.to_unit(regions.holding({&key, 1}, true)[0]),
                               {describe_key(transfer_.table, key.cells()),
                                "its counters keep changing on the target; pause the increments"}});
    suspect.is_settled = true;
}

/// Forgets those that are settled, and sets when the others are due.
void Suspects::tidy() {
    size_t settled_in_a_row = 0;
    for (Suspect& suspect : suspects_) {
        if (suspect.is_settled) {
            settled_in_a_row += suspect.surroundings.starts_run ? longest_gap_in_a_run + 1 : 1;
        } else {
            suspect.surroundings.starts_run |= std::exchange(settled_in_a_row, 0) > longest_gap_in_a_run;
        }
    }
    std::erase_if(suspects_, [](const Suspect& suspect) { return suspect.is_settled; });
    suspects_.shrink_to_fit();

    due = std::max(Clock::now() + purpose_.pause(), in_doubt_until_.value_or(Moment()));
    bytes = sizeof *this + keys_.size() * 3 / 2 + suspects_.size() * sizeof(Suspect) + outcome_.lines.capacity();
    for (const Suspect& suspect : suspects_) {
        if (suspect.known) bytes += sizeof(Case) + suspect.known->evidence.bytes() + suspect.known->lines.capacity();
    }
}

Ledger::Step Suspects::outcome() {
    std::ranges::sort(differing_partitions_);
    Findings& found = outcome_.counts.found;
    found.differing_partitions = std::ranges::unique(differing_partitions_).begin() - differing_partitions_.begin();
    if (is_copy()) found = {};
    return std::move(outcome_);
}

}  // namespace cqlferry
