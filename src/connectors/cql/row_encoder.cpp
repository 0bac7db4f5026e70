#include "connectors/cql/row_encoder.h"

#include <random>
#include <ranges>

namespace cqlferry::cql {
namespace {

// A row with more than this goes on in another request.
constexpr size_t most_statements = 4096;
constexpr size_t most_bytes = largest_part;

constexpr int64_t longest_ttl = 630'720'000;

/// An identity for a list element that sorts after everything ever prepended, which counts backwards from 2010, and
/// before everything appended since.
std::string element_identity(size_t index, uint64_t nonce) {
    constexpr uint64_t seconds_from_1582_to_2010 = 13'481'596'800;
    const uint64_t time = seconds_from_1582_to_2010 * 10'000'000 + index;
    return big_endian(time << 32 | (time >> 32 & 0xFFFF) << 16 | 0x1000 | time >> 48) +
           big_endian(nonce >> 2 | uint64_t{2} << 62);
}

}  // namespace

std::vector<Cell> list_elements(const Type& type, std::span<const Part> runs) {
    std::vector<Cell> elements;
    for (const Part& run : runs) elements.append_range(items_of(type, run.value.bytes()));
    return elements;
}

WriteTime newest_of(std::span<const Part> parts) {
    return std::ranges::max(parts, {}, [](const Part& part) { return part.times.written; }).times.written;
}

RowEncoder::Encoded RowEncoder::encode(std::span<const uint32_t> rows, size_t first_step, Expiry now,
                                       BatchBuilder& out) {
    out_ = &out;
    now_ = now;
    step_ = 0;
    first_step_ = first_step;
    may_stop_ = rows.size() == 1;
    result_ = {};
    for (const uint32_t row : rows) encode_row(row);
    result_.statements = out.count();
    return result_;
}

bool RowEncoder::has_expired(size_t row, Expiry now) const {
    const Row& head = batch_.row(row);
    return head.kind != Row::Kind::deleted && (head.kind != Row::Kind::regular || head.times.expires <= now) &&
           std::ranges::all_of(batch_.parts(row), [&](const Part& part) { return part.times.expires <= now; });
}

/// Whether the next statement belongs in this request. Steps count whether or not they have expired, so that they
/// keep their numbers from one request to the next.
bool RowEncoder::takes_step(const Times& times) {
    const size_t step = step_++;
    if (step < first_step_ || result_.next_step > 0 || times.expires <= now_) return false;
    if (may_stop_ && (out_->count() >= most_statements || out_->size() >= most_bytes)) result_.next_step = step;
    return result_.next_step == 0;
}

void RowEncoder::write_times(ByteWriter& out, const Times& times) {
    const int64_t ttl = times.expires == never ? 0 : std::min((times.expires - now_).count(), longest_ttl);
    result_.expires |= ttl > 0;
    out.number_cell(std::to_underlying(times.written)).number_cell(static_cast<int32_t>(ttl));
}

void RowEncoder::encode_row(size_t row) {
    cells_ = batch_.cells(row);
    const Row& head = batch_.row(row);
    if (head.kind == Row::Kind::removals) {
        for (const Part& part : batch_.parts(row)) encode_removal(part);
        return;
    }
    if (head.kind == Row::Kind::deleted) {
        erase(Form::erase_row, 0, head.times);
    } else if (head.kind == Row::Kind::regular && !timed_) {
        const std::vector<uint32_t>& columns = statements_.columns(Form::update_regular);
        update(Form::update_regular, columns[0], head.times, columns.size(), [&](ByteWriter& out) {
            for (const uint32_t column : columns) out.cell(cells_[column]);
        });
    } else if (head.kind == Row::Kind::regular && takes_step(head.times)) {
        const std::vector<uint32_t>& columns = statements_.columns(Form::insert);
        ByteWriter& out = out_->add(statements_.get(Form::insert, 0, patience_), columns.size() + 2);
        for (const uint32_t column : columns) out.cell(cells_[column]);
        write_times(out, head.times);
    }
    if (!batch_.parts(row).empty()) encode_parts(batch_.parts(row));
}

void RowEncoder::update(Form form, size_t column, const Times& times, size_t value_count, const auto& write_values) {
    if (!takes_step(times)) return;
    const size_t key_size = statements_.key_size(column);
    ByteWriter& out = out_->add(statements_.get(form, form >= Form::update ? column : 0, patience_),
                                (timed_ ? 2 : 0) + value_count + key_size);
    if (timed_) write_times(out, times);
    write_values(out);
    for (const Cell cell : cells_.first(key_size)) out.cell(cell);
}

void RowEncoder::erase(Form form, size_t column, const Times& times) {
    if (!takes_step(times)) return;
    const size_t key_size = statements_.key_size(column);
    ByteWriter& out = out_->add(statements_.get(form, column, patience_), (timed_ ? 1 : 0) + key_size);
    if (timed_) out.number_cell(std::to_underlying(times.written));
    for (const Cell cell : cells_.first(key_size)) out.cell(cell);
}

void RowEncoder::encode_removal(const Part& part) {
    const Type& type = table_.columns[part.column].type;
    if (!type.is_multi_cell()) {
        erase(Form::erase, part.column, part.times);
        return;
    }
    update(type.kind == Kind::user ? Form::update : Form::remove, part.column, part.times,
           statements_.value_count(part.column),
           [&](ByteWriter& out) { write_value(out, part.column, part.value, true); });
}

void RowEncoder::encode_parts(std::span<const Part> parts) {
    std::vector<const Part*> others;
    each_column(parts, [&](std::span<const Part> of_column) {
        if (statements_.is_list(of_column[0].column)) {
            encode_list(of_column);
        } else {
            for (const Part& part : of_column) others.push_back(&part);
        }
    });
    std::ranges::sort(others, {}, [](const Part* part) { return std::pair(part->times, part->column); });
    const auto go_together = [](const Part* a, const Part* b) {
        return a->times == b->times && a->column != b->column && a->value.size() + b->value.size() < largest_part;
    };
    for (const auto group : others | std::views::chunk_by(go_together)) encode_group(group);
}

/// Parts with the same times: in one statement about all columns, unless most of that would be unset.
void RowEncoder::encode_group(std::span<const Part* const> group) {
    const Part& first = *group[0];
    const Form form =
        table_.columns[first.column].role == Role::static_value ? Form::update_static : Form::update_regular;
    const std::vector<uint32_t>& columns = statements_.columns(form);
    if (group.size() == 1 || group.size() * 8 < columns.size()) {
        for (const Part* part : group) {
            update(Form::update, part->column, part->times, statements_.value_count(part->column),
                   [&](ByteWriter& out) { write_value(out, part->column, part->value); });
        }
        return;
    }
    size_t value_count = 0;
    for (const uint32_t column : columns) value_count += statements_.value_count(column);
    update(form, first.column, first.times, value_count, [&](ByteWriter& out) {
        auto next = group.begin();
        for (const uint32_t column : columns) {
            write_value(out, column,
                        next != group.end() && (*next)->column == column ? (*next++)->value : Cell::absent());
        }
    });
}

void RowEncoder::write_value(ByteWriter& out, size_t column, Cell value, bool as_nulls) const {
    const Type& type = table_.columns[column].type;
    if (type.kind != Kind::user || type.frozen) {
        out.cell(value);
        return;
    }
    std::vector<Cell> fields = items_of(type, value.bytes());
    fields.resize(type.fields.size());
    for (const Cell field : fields) {
        if (!field.has_value()) {
            out.cell(Cell::absent());
        } else {
            out.cell(as_nulls ? Cell::null() : field);
        }
    }
}

/// Every write of a list element makes a new cell, so the elements that an earlier attempt or the application has put
/// there are removed first. Ours then go in front of whatever the application has appended since.
void RowEncoder::encode_list(std::span<const Part> runs) {
    const uint32_t column = runs[0].column;
    const Type& type = table_.columns[column].type;
    const ListTiming timing =
        list_timings.contains(runs.data()) ? list_timings.at(runs.data()) : ListTiming{newest_of(runs)};
    const auto times_of = [&](const Part& run) {
        const WriteTime later{std::to_underlying(run.times.written) + timing.lag};
        return Times{std::min(later, timing.removal), run.times.expires};
    };
    for (size_t first = 0, end = 0; first < runs.size(); first = end) {
        for (size_t bytes = 0; end < runs.size() && bytes < largest_part; ++end) bytes += runs[end].value.size();
        update(Form::remove, column, {timing.removal}, 1, [&](ByteWriter& out) {
            const std::vector<Cell> elements = list_elements(type, runs.subspan(first, end - first));
            ByteWriter all;
            all.number(static_cast<int32_t>(elements.size()));
            for (const Cell element : elements) all.cell(element);
            out.cell(Cell::of(all.bytes()));
        });
    }
    if (!for_scylla_) {
        for (const Part& run : runs | std::views::reverse) {
            update(Form::update, column, times_of(run), 1, [&](ByteWriter& out) { out.cell(run.value); });
        }
        return;
    }
    // ScyllaDB orders prepended elements by their write times, so there we choose their identities. Each attempt needs
    // new ones, since its removal has just deleted those of the last.
    thread_local std::mt19937_64 random(std::random_device{}());
    const uint64_t nonce = random();
    size_t index = 0;
    for (const Part& run : runs) {
        for (const Cell element : items_of(type, run.value.bytes())) {
            const std::string identity = element_identity(++index, nonce);
            update(Form::put, column, times_of(run), 2,
                   [&](ByteWriter& out) { out.cell(Cell::of(identity)).cell(element); });
        }
    }
}

}  // namespace cqlferry::cql
