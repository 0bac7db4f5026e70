#include "connectors/cql/scan.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "base/error.h"
#include "cql/lang/ddl.h"
#include "cql/lang/lexer.h"
#include "text/literal.h"

namespace cqlferry::cql {
namespace {

std::string times_of(const Column& column) { return fmt::format("WRITETIME({0}), TTL({0})", quote_name(column.name)); }

}  // namespace

Scan::Scan(Session& session, const Table& table, const Selection& selection, const Patience& patience)
    : session_(session),
      table_(table),
      where_(selection.where),
      keys_only_(selection.keys_only),
      partition_key_size_(table.partition_key_size()),
      key_size_(table.key_size()),
      row_width_(key_size_),
      multi_cell_(key_size_),
      outputs_(column_list(table, key_size_)) {
    for (const Lexeme& lexeme : lex(where_)) {
        if (lexeme.is("?") || lexeme.is(";")) refuse("the filter of {} cannot hold '{}'", table.name, lexeme.text);
    }
    for (const Column& column : table.columns | std::views::drop(key_size_)) {
        const bool kept = !std::ranges::contains(selection.dropped, column.name);
        if (!keys_only_) {
            add(column, kept, patience);
        } else if (kept && column.role == Role::static_value) {
            // Without these, servers disagree on whether a partition that has no rows is returned.
            outputs_ += ", " + quote_name(column.name);
            ++row_width_;
        }
    }
    if (const auto prepared = prepare({}, Form::rows, false, patience); !prepared) {
        refuse("the {} cannot read {}{}: {}", session.config().side, table.full_name(),
               where_.empty() ? "" : " WHERE " + where_, prepared.error());
    }
}

void Scan::add(const Column& column, bool kept, const Patience& patience) {
    ScanColumn scanned{.column = &column, .timing = probe(column, patience)};
    const bool has_times = scanned.timing < Timing::unreadable;
    if (!kept && (!has_times || column.role != Role::regular)) {
        has_hidden_cells_ |= column.role == Role::regular;
        return;
    }
    if (kept) {
        scanned.place = multi_cell_.size();
        multi_cell_.push_back(column.type.is_multi_cell());
        scanned.value = row_width_++;
        outputs_ += ", " + quote_name(column.name);
    }
    if (has_times) {
        scanned.write_time = std::exchange(row_width_, row_width_ + 2);
        outputs_ += ", " + times_of(column);
    }
    (column.role == Role::regular ? regulars_ : statics_).push_back(scanned);
}

/// Releases differ, and some answer for a multi-cell column with one null, so the type of the answer decides.
Timing Scan::probe(const Column& column, const Patience& patience) const {
    if (column.type.kind == Kind::counter) return Timing::none;
    if (!column.type.is_collection() && column.type.kind != Kind::user) return Timing::one;
    const auto prepared =
        session_.try_prepare(fmt::format("SELECT {} FROM {}", times_of(column), qualified(table_)), patience);
    if (!prepared || (*prepared)->columns.empty()) return Timing::unreadable;
    if (!column.type.is_multi_cell()) return Timing::one;
    return (*prepared)->columns[0].type.kind == Kind::list ? Timing::per_element : Timing::unreadable;
}

std::string Scan::select(const std::string& what, const std::string& where) const {
    // The filter goes first and ends its line, so that nothing in it can cut off what follows.
    return fmt::format("SELECT {} FROM {} WHERE {}", what, qualified(table_), where.empty() ? "" : where + "\n");
}

std::expected<std::shared_ptr<const Prepared>, std::string> Scan::prepare(const Slice& slice, Form form,
                                                                          bool unfiltered,
                                                                          const Patience& patience) const {
    const std::string where = unfiltered ? "" : where_;
    std::string text = select(form == Form::first_keys ? column_list(table_, key_size_) : outputs_, where);
    text += fmt::format("{0}token({1}) > ? AND token({1}) <= ?", where.empty() ? "" : "AND ",
                        column_list(table_, partition_key_size_));
    const auto relation = [&](size_t index, const char* sign) {
        text += fmt::format(" AND {} {} ?", quote_name(table_.columns[partition_key_size_ + index].name), sign);
    };
    for (size_t i = 0; i < slice.prefix.size(); ++i) relation(i, "=");
    if (slice.low) relation(slice.prefix.size(), ">");
    if (slice.high) relation(slice.prefix.size(), "<");
    if (form == Form::first_rows || form == Form::first_keys) text += " PER PARTITION LIMIT 1";
    if (!where.empty() || !slice.is_everything()) text += " ALLOW FILTERING";
    if (session_.extensions().is_scylla) text += " BYPASS CACHE";
    return session_.try_prepare(text, patience);
}

std::vector<std::string> Scan::bind(TokenRange tokens, const Slice& slice) const {
    std::vector values{encode_token(session_.partitioner(), tokens.after),
                       encode_token(session_.partitioner(), tokens.last)};
    values.append_range(slice.prefix);
    if (slice.low) values.push_back(*slice.low);
    if (slice.high) values.push_back(*slice.high);
    return values;
}

std::optional<std::vector<Token>> Scan::listed_partitions(const Patience& patience) const {
    std::set<std::string> pinned;
    const std::vector<Lexeme> lexemes = lex(where_);
    for (size_t i = 1; i < lexemes.size(); ++i) {
        if (lexemes[i - 1].is_name() && (lexemes[i].is("=") || lexemes[i].is("in"))) pinned.insert(lexemes[i - 1].text);
    }
    const auto key = std::span(table_.columns).first(partition_key_size_);
    if (!std::ranges::all_of(key, [&](const Column& column) { return pinned.contains(column.name); }))
        return std::nullopt;

    const std::string text = select(fmt::format("token({}) AS t", column_list(table_, partition_key_size_)), where_);
    std::set<Token> tokens;
    for (const Record& record :
         session_.query(text + "PER PARTITION LIMIT 1 ALLOW FILTERING", patience, session_.config().consistency)) {
        const Record::Field& field = record.fields().at("t");
        const auto token = parse_token(to_literal(field.type, Cell::of(field.bytes)));
        if (!token) fail("the source gave a token of {} that is not a number", table_.full_name());
        tokens.insert(*token);
    }
    return std::vector(tokens.begin(), tokens.end());
}

}  // namespace cqlferry::cql
