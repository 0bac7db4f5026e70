#include <fmt/chrono.h>

#include <algorithm>

#include "cli/stage_run.h"
#include "text/quantities.h"

namespace cqlferry::cli {
namespace {

constexpr size_t shown_value_size = 200;

std::string times_text(const Json& cell) {
    const Json& written = cell["write_time"];
    const Json& expires = cell["expires"];
    std::string text = written.is_null() ? "" : "  written " + to_line(written);
    if (expires.is_string()) text += "  expiry unknown";
    if (expires.is_number())
        text += fmt::format("  expires {:%FT%TZ}", Expiry(std::chrono::seconds(expires.get<int64_t>())));
    return text;
}

void print_side(std::ostream& out, const Json& row, const char* side) {
    if (row[side].is_null()) out << fmt::format("    {}  (none)\n", side);
    for (const Json& cell : row[side]) {
        std::string text = "(only the key)";
        if (!cell["column"].is_null()) {
            const Json& element = cell["element"];
            text = fmt::format("{}{} = {}", cell["column"].get<std::string>(),
                               element.is_null() ? "" : "[" + element.get<std::string>() + "]",
                               cell["value"].get<std::string>());
        }
        out << fmt::format("  {} {}  {}{}\n", std::ranges::contains(row["columns"], cell["column"]) ? '*' : ' ', side,
                           printable(text, shown_value_size), times_text(cell));
    }
}

}  // namespace

ExitCode show_key(Invocation& invocation, Job& job, const std::string& key) {
    const Inspection seen = job.inspect(key);
    std::ostream& out = invocation.text;
    for (const Json& row : seen.rows) {
        out << fmt::format("{}: {}\n", printable(row["key"].get<std::string>()),
                           row["difference"].is_null() ? "matching" : row["difference"].get<std::string>());
        print_side(out, row, "source");
        print_side(out, row, "target");
    }
    out << (seen.rows.empty() ? "Neither side has this key.\n\n" : "\n");
    const std::string name = job.wanted().tables[0].full_name();
    report_findings(invocation, {{.name = name, .counts = {.found = seen.found}, .finished = true}});
    entry_for(invocation.result, name)["rows"] = seen.rows;
    return seen.found.remaining > 0 ? differences : complete;
}

}  // namespace cqlferry::cli
