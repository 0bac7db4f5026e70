#include "connectors/cql/row_decoder.h"

#include <map>

#include "base/error.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

/// Of two that end together, the older is the safer to write a marker with.
bool outlives(const Times& a, const Times& b) {
    return a.expires != b.expires ? a.expires > b.expires : a.written < b.written;
}

/// Compares two write times, or two TTLs, without decoding them.
template <class Number>
bool same_number(Cell a, Cell b) {
    return a.length == b.length && (a.length != sizeof(Number) || std::memcmp(a.data, b.data, sizeof(Number)) == 0);
}

}  // namespace

Times RowDecoder::times_of(Cell write_time, Cell ttl) const {
    return {WriteTime{integer_of(write_time.bytes())},
            ttl.has_value() ? page_.now + std::chrono::seconds(integer_of(ttl.bytes())) : never};
}

bool RowDecoder::add_row(std::span<const Cell> row) {
    if (scan_.is_timeless()) return add_timeless(row, Row::Kind::regular);
    if (add_usual_row(row)) return true;
    gather(row, scan_.regulars());
    const std::optional<Times> times = marker(row);
    if (!times) return false;
    const std::span<Cell> cells = batch_.add_row(Row::Kind::regular, *times);
    std::ranges::copy(row.first(scan_.key_size()), cells.begin());
    for (const Part& part : parts_) {
        if (part.times == *times && !scan_.is_multi_cell(part.column)) {
            cells[part.column] = part.value;
        } else {
            batch_.add_part(part);
        }
    }
    return true;
}

bool RowDecoder::add_timeless(std::span<const Cell> row, Row::Kind kind) {
    constexpr Times none{.written_is_guess = true};
    const bool is_regular = kind == Row::Kind::regular;
    const std::vector<ScanColumn>& columns = is_regular ? scan_.regulars() : scan_.statics();
    const auto has_value = [&](const ScanColumn& column) { return row[column.value].has_value(); };
    if (columns.empty() ? kind == Row::Kind::statics : std::ranges::none_of(columns, has_value)) return false;
    const std::span<Cell> cells = batch_.add_row(kind, none);
    std::ranges::copy(row.first(is_regular ? scan_.key_size() : scan_.partition_key_size()), cells.begin());
    for (const ScanColumn& column : columns) {
        if (!column.place || !has_value(column)) continue;
        if (is_regular) {
            cells[*column.place] = row[column.value];
        } else {
            batch_.add_part({*column.place, none, row[column.value]});
        }
    }
    return true;
}

/// The quick way, for a row of single cells that were written together.
bool RowDecoder::add_usual_row(std::span<const Cell> row) {
    const Cell* shared = nullptr;
    for (const ScanColumn& column : scan_.regulars()) {
        if (column.timing != Timing::one) {
            if (row[column.place ? column.value : column.write_time].has_value()) return false;
        } else if (const Cell* times = &row[column.write_time]; times->has_value()) {
            if (!shared) shared = times;
            if (!same_number<int64_t>(times[0], shared[0]) || !same_number<int32_t>(times[1], shared[1])) return false;
        }
    }
    if (!shared) return false;
    const Times times = times_of(shared[0], shared[1]);
    if (times.expires <= page_.now || (times.expires != never && scan_.has_hidden_cells())) return false;
    const std::span<Cell> cells = batch_.add_row(Row::Kind::regular, times);
    std::ranges::copy(row.first(scan_.key_size()), cells.begin());
    for (const ScanColumn& column : scan_.regulars()) {
        if (column.place && row[column.value].has_value()) cells[*column.place] = row[column.value];
    }
    return true;
}

bool RowDecoder::add_statics(std::span<const Cell> row, Row::Kind kind) {
    if (scan_.is_timeless()) return add_timeless(row, kind);
    gather(row, scan_.statics());
    if (parts_.empty()) return false;
    std::ranges::copy(row.first(scan_.partition_key_size()), batch_.add_row(kind, {}).begin());
    for (const Part& part : parts_) batch_.add_part(part);
    return true;
}

/// Leaves everything that is alive in `parts_`, by column.
void RowDecoder::gather(std::span<const Cell> row, const std::vector<ScanColumn>& columns) {
    readable_ = {};
    parts_.clear();
    for (const ScanColumn& column : columns) {
        if (column.timing == Timing::unreadable || !row[column.write_time].has_value()) continue;
        if (column.timing == Timing::per_element) {
            gather_elements(row, column);
            continue;
        }
        const Times times = note_readable(row[column.write_time], row[column.write_time + 1]);
        if (column.place && times.expires > page_.now && row[column.value].has_value()) {
            parts_.push_back({*column.place, times, row[column.value]});
        }
    }
    const size_t readable_parts = parts_.size();
    for (const ScanColumn& column : columns) {
        if (column.timing == Timing::unreadable && row[column.value].has_value()) gather_unreadable(row, column);
    }
    if (parts_.size() > readable_parts) std::ranges::stable_sort(parts_, {}, &Part::column);
}

Times RowDecoder::note_readable(Cell write_time, Cell ttl) {
    const Times times = times_of(write_time, ttl);
    readable_.any = true;
    readable_.oldest = std::min(readable_.oldest.value_or(times.written), times.written);
    if (times.expires > page_.now && (!readable_.longest_lived || outlives(times, *readable_.longest_lived))) {
        readable_.longest_lived = times;
    }
    return times;
}

void RowDecoder::gather_elements(std::span<const Cell> row, const ScanColumn& column) {
    static const Type list{.kind = Kind::list, .parts = {{}}};
    const auto items = [](Cell cell) { return cell.length > 0 ? items_of(list, cell.bytes()) : std::vector<Cell>(); };
    const std::vector<Cell> write_times = items(row[column.write_time]);
    std::vector<Cell> ttls = items(row[column.write_time + 1]);
    ttls.resize(write_times.size());
    if (!column.place) {
        for (size_t i = 0; i < write_times.size(); ++i) {
            if (write_times[i].has_value()) note_readable(write_times[i], ttls[i]);
        }
        return;
    }
    const std::vector<Element> elements = elements_of(column.column->type, row[column.value]);
    std::vector<Times> times;
    times.reserve(elements.size());
    for (const Element& element : elements) {
        if (element.index >= write_times.size() || !write_times[element.index].has_value()) {
            fail("a server gave no write time for an element of {}.{} where {}", table_.name, column.column->name,
                 describe_key(table_, row.first(scan_.key_size())));
        }
        times.push_back(note_readable(write_times[element.index], ttls[element.index]));
    }
    add_groups(column, row[column.value], elements, times);
}

void RowDecoder::gather_unreadable(std::span<const Cell> row, const ScanColumn& column) {
    const Type& type = column.column->type;
    const std::vector<Element> elements = unreadable_elements(type, row[column.value]);
    const WriteTime written =
        type.is_multi_cell_list() ? page_.list_time : readable_.oldest.value_or(rules_.write_time);
    const std::span<const Fate> fates =
        page_.lifetimes ? page_.lifetimes->fates(row, &column) : std::span<const Fate>();
    std::vector<Times> times;
    times.reserve(elements.size());
    for (size_t i = 0; i < elements.size(); ++i) {
        times.push_back(guess(written, fates.empty() ? Fate::expiring : fates[i], row, &column));
    }
    add_groups(column, row[column.value], elements, times);
}

/// One part for each distinct time; in a list, for each run of one time. A large value is cut into several.
void RowDecoder::add_groups(const ScanColumn& column, Cell value, std::span<const Element> elements,
                            std::span<const Times> times) {
    const auto add = [&](const Times& shared, Cell group) {
        if (column.place && shared.expires > page_.now) parts_.push_back({*column.place, shared, group});
    };
    const bool is_uniform = std::ranges::adjacent_find(times, std::not_equal_to()) == times.end();
    if (is_uniform && (value.size() <= largest_part || times.size() <= 1)) {
        if (!times.empty()) add(times[0], value);
        return;
    }
    const Type& type = column.column->type;
    std::map<std::pair<size_t, Times>, std::vector<Element>> groups;
    size_t run = 0;
    for (size_t i = 0, bytes = 0; i < elements.size(); ++i) {
        if (bytes > largest_part || (type.kind == Kind::list && i > 0 && times[i] != times[i - 1])) {
            ++run;
            bytes = 0;
        }
        bytes += 8 + elements[i].first.size() + elements[i].second.size();
        groups[{run, times[i]}].push_back(elements[i]);
    }
    for (const auto& [key, group] : groups) add(key.second, batch_.keep(value_of(type, group)));
}

Times RowDecoder::guess(WriteTime written, Fate fate, std::span<const Cell> row, const ScanColumn* column) const {
    const Expiry expires = expiry_of(fate, row, column);
    const bool is_known = fate != Fate::expiring || (expires == untold && page_.lifetimes);
    const bool is_guess = rules_.for_comparing && !is_known;
    return {written, expires, rules_.for_comparing, is_guess, is_guess && page_.lifetimes};
}

Expiry RowDecoder::expiry_of(Fate fate, std::span<const Cell> row, const ScanColumn* column) const {
    if (fate == Fate::gone) return page_.now;
    if (fate != Fate::expiring || rules_.ttl == UnreadableTimes::Ttl::never) return never;
    if (rules_.ttl == UnreadableTimes::Ttl::ask) {
        if (rules_.for_comparing) return untold;
        refuse("{} has {} that {}, and the source will not say when; for one, where {}. {}", table_.full_name(),
               column ? "values in column " + column->column->name : "rows with only a key",
               page_.lifetimes ? "expire" : "may expire", describe_key(table_, row.first(scan_.key_size())),
               UnreadableTimes::advice);
    }
    if (readable_.any) return readable_.longest_lived ? readable_.longest_lived->expires : page_.now;
    const int64_t default_ttl = table_.number_option("default_time_to_live", 0);
    return default_ttl > 0 ? page_.now + std::chrono::seconds(default_ttl) : never;
}

/// The marker follows the longest-lived cell, so that the row leaves no ghost. Nothing if the row is dead.
std::optional<Times> RowDecoder::marker(std::span<const Cell> row) {
    Times times{readable_.oldest.value_or(rules_.write_time), page_.now, rules_.for_comparing};
    if (readable_.longest_lived) times = *readable_.longest_lived;
    const auto outlive = [&](const Times& other) {
        if (other.expires <= times.expires) return;
        times.expires = other.expires;
        times.expiry_is_guess = other.expiry_is_guess;
        times.surely_expires = other.surely_expires;
    };
    for (const Part& part : parts_) outlive(part.times);
    if (!readable_.any) {
        const Fate fate = page_.lifetimes ? page_.lifetimes->fates(row, nullptr)[0] : Fate::expiring;
        outlive(guess(times.written, fate, row, nullptr));
    } else if (times.expires != never && scan_.has_hidden_cells() && page_.lifetimes) {
        if (page_.lifetimes->fates(row, nullptr)[0] <= Fate::permanent) times.expires = never;
    }
    return times.expires > page_.now ? std::optional(times) : std::nullopt;
}

}  // namespace cqlferry::cql
