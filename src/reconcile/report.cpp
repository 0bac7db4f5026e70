#include "reconcile/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "text/literal.h"

namespace cqlferry {
namespace {

constexpr int format_version = 1;
constexpr size_t longest_literal = size_t{16} << 10;

std::string shortened(std::string literal) {
    if (literal.size() <= longest_literal) return literal;
    return fmt::format("{}… ({} bytes in all)", std::string_view(literal).substr(0, longest_literal), literal.size());
}

/// Of the whole value of a column, if the row has one.
std::optional<std::string> literal_of(const Table& table, std::span<const Atom> of_row, uint32_t column) {
    const Type& type = table.columns[column].type;
    const std::span<const Atom> found = of_column(of_row, column);
    if (found.empty()) return std::nullopt;
    if (!type.is_multi_cell()) return shortened(to_literal(type, found[0].element.first));
    const std::string value =
        type.is_multi_cell_list() ? value_of(type, atoms_in(found, column)) : value_of(type, found);
    return shortened(to_literal(type, Cell::of(value)));
}

/// Which element or field it is, if any.
std::optional<std::string> element_of(const Type& type, const Atom& atom) {
    if (!type.is_multi_cell()) return std::nullopt;
    return type.kind == Kind::user ? type.fields[atom.field] : shortened(to_literal(type.parts[0], atom.element.first));
}

Json write_time_of(const Atom& atom) {
    return atom.times.written_is_guess ? Json() : Json(std::to_underlying(atom.times.written));
}

Json expiry_of(const Atom& atom) {
    if (atom.times.expiry_is_guess || atom.times.expires == untold) return "unknown";
    return atom.times.expires == never ? Json() : Json(atom.times.expires.time_since_epoch().count());
}

/// Writes JSON piece by piece. A report can have a line for every cell of a table, and building a document for each
/// would take longer than reading the table.
class Lines {
public:
    Lines() { out_.reserve(1000); }

    Lines& raw(std::string_view json) {
        out_ += json;
        return *this;
    }

    Lines& text(std::string_view text) {
        const auto is_plain = [](char c) { return c >= ' ' && c != '"' && c != '\\'; };
        return std::ranges::all_of(text, is_plain) ? raw("\"").raw(text).raw("\"") : raw(to_line(text));
    }

    Lines& text_or_null(const std::optional<std::string>& given) { return given ? text(*given) : raw("null"); }

    Lines& scalar(const Json& json) {
        if (json.is_number()) return raw(fmt::format_int(json.get<int64_t>()).c_str());
        return json.is_null() ? raw("null") : text(json.get_ref<const std::string&>());
    }

    std::string release() { return std::move(out_); }

private:
    std::string out_;
};

void add_row(Lines& out, const Table& table, std::span<const Atom> atoms) {
    out.raw("{");
    uint32_t last = 0;
    for (const Atom& atom : atoms) {
        if (atom.column == last) continue;
        out.raw(std::exchange(last, atom.column) > 0 ? "," : "").text(table.columns[atom.column].name).raw(":");
        out.text_or_null(literal_of(table, atoms, atom.column));
    }
    out.raw("}");
}

/// With no column, the value is the whole row.
void add_side(Lines& out, std::string_view side, const Table& table, std::span<const Atom> of_row,
              std::span<const Atom> of_gap, uint32_t column) {
    out.raw(",\"").raw(side).raw("\":");
    if (column == 0 && !of_row.empty()) {
        add_row(out, table, of_row);
    } else {
        out.text_or_null(literal_of(table, of_row, column));
    }
    out.raw(",\"").raw(side).raw("_write_time\":").scalar(of_gap.empty() ? Json() : write_time_of(of_gap[0]));
    out.raw(",\"").raw(side).raw("_expires\":").scalar(of_gap.empty() ? Json() : expiry_of(of_gap[0]));
}

}  // namespace

std::string_view to_string(Difference difference) {
    return std::array{"missing", "extra", "different"}[std::to_underlying(difference)];
}

std::string open_lines(const Comparison& row, Difference difference, std::span<const Evidence::Confirmed> gaps) {
    const Table& table = row.table;
    const std::string name = table.full_name();
    const std::string key = describe_key(table, (row.source ? row.source : row.target).cells());
    Lines out;
    std::optional<uint32_t> last;
    for (const Evidence::Confirmed& confirmed : gaps) {
        const Gap& gap = *confirmed.gap;
        const uint32_t column = difference == Difference::different ? gap.any().column : 0;
        if (std::exchange(last, column) == column) continue;
        out.raw(R"({"version":)").scalar(format_version).raw(R"(,"table":)").text(name).raw(R"(,"key":)").text(key);
        out.raw(R"(,"difference":)").text(to_string(difference)).raw(R"(,"column":)");
        if (column == 0) {
            out.raw(R"(null,"element":null)");
        } else {
            out.text(table.columns[column].name).raw(R"(,"element":)");
            out.text_or_null(element_of(table.columns[column].type, gap.any()));
        }
        add_side(out, "source", table, row.source_atoms, gap.source, column);
        add_side(out, "target", table, row.target_atoms, gap.target, column);
        out.raw("\n");
    }
    return out.release();
}

void close_lines(std::string_view lines, std::string_view repair, std::string& out) {
    const std::string end = repair.empty() ? "}\n" : Lines().raw(R"(,"repair":)").text(repair).raw("}\n").release();
    for (size_t size = 0; !lines.empty(); lines.remove_prefix(size + 1)) {
        size = lines.find('\n');
        out.append(lines, 0, size).append(end);
    }
}

Json describe_cells(const Table& table, RowView row) {
    if (!row) return nullptr;
    std::vector<Atom> atoms;
    split_row(table, row, atoms);
    std::ranges::sort(atoms, {}, [](const Atom& atom) { return std::pair(atom.column, atom.position); });
    Json cells = Json::array();
    for (const Atom& atom : atoms) {
        if (atom.is_marker() && atoms.size() > 1) continue;
        Json& cell = cells.emplace_back(Json{{"column", nullptr}, {"element", nullptr}, {"value", nullptr}});
        cell.update({{"write_time", write_time_of(atom)}, {"expires", expiry_of(atom)}});
        if (atom.is_marker()) continue;
        const Column& column = table.columns[atom.column];
        const Type& type = column.type;
        const bool is_entry = type.is_multi_cell() && type.kind == Kind::map;
        const Type& of_value = !type.is_multi_cell() ? type : type.parts[is_entry ? 1 : atom.field];
        cell["column"] = column.name;
        if (is_entry || type.kind == Kind::user) cell["element"] = element_of(type, atom).value_or("");
        cell["value"] = shortened(to_literal(of_value, is_entry ? atom.element.second : atom.element.first));
    }
    return cells;
}

}  // namespace cqlferry
