#include "cli/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <iostream>

#include "base/error.h"
#include "base/strings.h"
#include "cli/completion.h"
#include "job/job_file.h"
#include "text/quantities.h"

namespace cqlferry::cli {
namespace {

using namespace std::literals;

constexpr size_t least_memory = size_t{64} << 20;

constexpr auto examples = R"(Examples:
  cqlferry plan   cql://old/shop cql://new     checks and estimates, and writes nothing
  cqlferry copy   cql://old/shop cql://new     copies a keyspace; run it again to resume
  cqlferry verify cql://old/shop cql://new     finds missing, extra and different rows

Exit codes: 0 complete, 1 failed, 2 refused, 3 rows rejected, 4 differences, 5 unfinished)";

[[noreturn]] void invalid(const std::string& option, const std::string& wanted) {
    throw CLI::ValidationError(option, "expected " + wanted);
}

/// Declares the options of one verb, each once: a job file's settings and the shell's completions follow from them.
/// The callbacks outlive this, so they must not capture it.
class Declarations {
public:
    Declarations(CLI::App& app, Command& command) : app_(app), command_(command), job_(command.job) {}

    void choosing() {
        group_ = "Choosing";
        MappingRules& rules = job_.mapping;
        list("--tables", "GLOB", "Only these tables", [&](const std::string& glob) { rules.include.push_back(glob); });
        list("--exclude", "GLOB", "Not these tables or views",
             [&](const std::string& glob) { rules.exclude.push_back(glob); });
        list("--without", "GLOB", "Not these indexes or views; it may be added on a resume",
             [&](const std::string& glob) { rules.without.push_back(glob); });
        pairs("--rename", "[TABLE.]COLUMN=NEW", "Rename a column", rules.renames, false);
        list("--drop", "[TABLE.]COLUMN", "Leave a column out",
             [&](const std::string& name) { rules.drops.push_back(name); });
        pairs("--map-dc", "OLD=NEW", "The target's name for a data centre; OLD= leaves it out",
              job_.schema.data_centres, true);
        const std::map<std::string, bool*> losses{{"unmasked", &job_.schema.allow_unmasked},
                                                  {"no-row-expiry", &job_.schema.allow_no_row_expiry}};
        list("--allow", "unmasked|no-row-expiry", "Accept that the target lacks a feature of the source",
             [losses](const std::string& name) {
                 if (!losses.contains(name)) invalid("--allow", "unmasked or no-row-expiry");
                 *losses.at(name) = true;
             });
    }

    void rows() {
        JobOptions& job = job_;
        group_ = "Choosing";
        value("--where", "CQL", "Only the rows that meet this condition", [&](const std::string& text) {
            job.mapping.filter = text;
            return text.find_first_not_of(" \t\r\n") != std::string::npos;
        });
        value("--tokens", "FROM:TO", "Only tokens above FROM, up to and including TO", [&](const std::string& text) {
            const size_t colon = text.find(':');
            const auto from = parse_token(text.substr(0, colon));
            const auto to = parse_token(text.substr(colon + 1));
            if (!from || !to || *from >= *to) invalid("--tokens", "FROM:TO with FROM below TO");
            return job.tokens = TokenRange{*from, *to};
        });
        group_ = "Times that the source will not tell";
        using Ttl = cql::UnreadableTimes::Ttl;
        choice("--unreadable-ttl", "For key-only rows and collections that may expire", job.unreadable.ttl,
               {{"row", Ttl::row}, {"never", Ttl::never}});
        value("--write-time", "INSTANT",
              "For rows with no readable cell: 2024-05-01T12:00:00Z, or microseconds (default 1)",
              [&](const std::string& text) {
                  const auto instant = parse_instant(text);
                  if (!instant)
                      invalid("--write-time",
                              "a time with its zone, as in 2024-05-01T12:00:00Z, or microseconds since 1970");
                  job.unreadable.write_time = write_time_at(*instant);
                  return true;
              });
        duration("--clock-skew", "How far the application's clocks may be off (default 1s)", job.unreadable.clock_skew);
    }

    void running() {
        JobOptions& job = job_;
        group_ = "Running";
        PassSettings& copy = job.pass;
        value("--rate", "ROWS/S", "At most this many rows a second", [&](const std::string& text) {
            copy.rate = parse_number<double>(text.ends_with("/s") ? text.substr(0, text.size() - 2) : text).value_or(0);
            return copy.rate >= 0.01 && copy.rate <= 1e12;
        });
        app_.add_option("--memory", copy.memory, "Memory to stay within (default 128MiB, at least 64MiB)")
            ->transform(CLI::AsSizeValue(false).description(""))
            ->type_name("SIZE")
            ->group(group_);
        value("--max-rejects", "N|N%", "Stop when more rows than this are rejected (default 100)",
              [&](const std::string& text) {
                  const bool share = text.ends_with('%');
                  const double number = parse_number<double>(text.substr(0, text.size() - share)).value_or(-1);
                  copy.rejects = {share ? number / 100 : number, share};
                  return number >= 0 && (share ? number <= 100 : number == std::floor(number));
              });
        value("--parallel", "N", "Ranges to work on at once, up to 256 (default: by the clusters' size)",
              [&](const std::string& text) {
                  copy.workers = parse_number<size_t>(text).value_or(0);
                  return copy.workers >= 1 && copy.workers <= 256;
              });
        duration("--wait", "How long to wait for a cluster that is not serving (default 10m)", job.wait);
        app_.add_option("--state", job.state, "Folder for checkpoints, rejected rows and reports (default .cqlferry)")
            ->type_name("DIR")
            ->group(group_);
        value("--job", "NAME", "Name the job, in letters, digits and - _ .", [&](const std::string& name) {
            job.name = name;
            const auto fits = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_' || c == '.'; };
            return !name.empty() && name[0] != '.' && std::ranges::all_of(name, fits);
        });
        app_.add_flag("--restart", copy.restart, "Forget an unfinished run, and start over")->group(group_);
    }

    void verifying() {
        group_ = "Verifying";
        Purpose& purpose = job_.verify;
        const auto repairing = [&](const char* name, const char* help, bool* rule) {
            const auto take = [&purpose, rule] {
                purpose.kind = Purpose::Kind::repair;
                if (rule) *rule = true;
            };
            app_.add_flag_callback(name, take, help)->group(group_);
        };
        repairing("--repair", "Write what differs, at the source's write times, and read it back", nullptr);
        repairing("--overwrite-newer", "Repair, also where the target has a newer write or deletion",
                  &purpose.rules.overwrite_newer);
        repairing("--delete-extra", "Repair, and delete what only the target has", &purpose.rules.delete_extra);
        value("--sample", "N%", "Only this share of each table, with a bound for the rest",
              [&](const std::string& text) {
                  purpose.sample = parse_number<double>(text.substr(0, text.size() - 1)).value_or(0) / 100;
                  return text.ends_with('%') && purpose.sample >= 1e-9 && purpose.sample <= 1;
              });
    }

    void only_looking() {
        Command& command = command_;
        app_.add_flag_callback(
                "--count", [&] { command.job.verify.kind = Purpose::Kind::count; },
                "Only count rows, reading their keys alone")
            ->group(group_);
        value("--key", "KEY", "Show one partition from both sides: its values, or a condition",
              [&](const std::string& text) { return !command.key.emplace(text).empty(); });
    }

    void connecting() {
        app_.add_flag("--json", command_.json, "End with one JSON object on stdout, and log in JSON")->group("Running");
        for (SideOptions* side : {&job_.source, &job_.target}) {
            cql::ClusterConfig& cluster = side->cluster;
            const std::string prefix = "--" + cluster.side + "-";
            group_ = "The " + cluster.side;
            const auto text = [&](const char* name, const char* type, std::string& into, const char* help) {
                app_.add_option(prefix + name, into, help)->type_name(type)->group(group_);
            };
            choice(prefix + "consistency", "Default LOCAL_QUORUM", cluster.consistency, cql::consistency_levels());
            text("dc", "NAME", cluster.data_centre, "Data centre to work in (default: that of the hosts given)");
            text("password-file", "FILE", side->password_file, "File with the password of the URL's user");
            app_.add_flag(prefix + "tls", cluster.tls.enabled, "Use TLS, trusting the system's authorities")
                ->group(group_);
            text("ca", "FILE", cluster.tls.ca_file, "Use TLS, trusting these authorities (PEM)");
            text("cert", "FILE", cluster.tls.cert_file, "Client certificate (PEM)");
            text("key", "FILE", cluster.tls.key_file, "Its key (PEM), if in another file");
            choice(prefix + "protocol", "Default: the highest that every node has", cluster.protocol,
                   {{"4", 4}, {"5", 5}});
            choice(prefix + "compression", "Default lz4, except over loopback", cluster.compression,
                   {{"lz4", cql::Compression::lz4}, {"none", cql::Compression::none}});
        }
    }

private:
    /// `take` returns whether the text is valid.
    void value(const std::string& name, const std::string& type, const std::string& help, const auto& take) {
        const std::function<void(const std::string&)> checked = [=](const std::string& text) {
            if (!take(text)) invalid(name, fmt::format("{}, not '{}'. {}", type, text, help));
        };
        app_.add_option_function(name, checked, help)->type_name(type)->group(group_);
    }

    /// May be repeated, and may hold several values with commas between.
    void list(const std::string& name, const std::string& type, const std::string& help,
              const std::function<void(const std::string&)>& take) {
        const std::function<void(const std::vector<std::string>&)> each = [=](const std::vector<std::string>& items) {
            if (std::ranges::contains(items, "")) invalid(name, type + ", not nothing");
            for (const std::string& item : items) std::ranges::for_each(split(item, ','), take);
        };
        app_.add_option_function(name, each, help)->type_name(type)->allow_extra_args(false)->group(group_);
    }

    void pairs(const std::string& name, const std::string& type, const std::string& help, TextMap& into,
               bool may_be_empty) {
        list(name, type, help, [=, &into](const std::string& text) {
            const size_t equals = text.find('=');
            if (equals == 0 || equals == std::string::npos || (equals + 1 == text.size() && !may_be_empty))
                invalid(name, type);
            if (!into.emplace(text.substr(0, equals), text.substr(equals + 1)).second)
                invalid(name, text.substr(0, equals) + " only once");
        });
    }

    template <class T>
    void choice(const std::string& name, const std::string& help, T& into, const std::map<std::string, T>& choices) {
        const std::string type = join(choices, "|", [](const auto& entry) { return entry.first; });
        value(name, type, help, [choices, &into](const std::string& text) {
            const auto chosen =
                std::ranges::find(choices, lower(text), [](const auto& entry) { return lower(entry.first); });
            if (chosen != choices.end()) into = chosen->second;
            return chosen != choices.end();
        });
    }

    void duration(const std::string& name, const std::string& help, Duration& into) {
        value(name, "DURATION", help, [&into](const std::string& text) {
            const std::map<std::string, double> units{{"ms", 0.001}, {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}};
            const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
            const auto number = parse_number<double>(text.substr(0, digits));
            const auto unit = units.find(text.substr(digits));
            if (!number || unit == units.end() || *number > 1e6) return false;
            into = from_seconds(*number * unit->second);
            return true;
        });
    }

    CLI::App& app_;
    Command& command_;
    JobOptions& job_;
    std::string group_;
};

CLI::App& add_verb(CLI::App& app, Command& command, Command::Verb verb, const char* name, const char* help) {
    CLI::App& sub = *app.add_subcommand(name, help);
    sub.preparse_callback([&command, verb](size_t) { command.verb = verb; });
    sub.add_option("SOURCE", command.job.source.url,
                   "cql://[USER@]HOST[:PORT][,HOST...]/KEYSPACE[/TABLE], or a job file")
        ->required()
        ->type_name("");
    sub.add_option("TARGET", command.job.target.url,
                   "Likewise; it takes the source's keyspace and table names unless it has its own")
        ->type_name("");
    Declarations declare(sub, command);
    declare.choosing();
    if (verb != Command::Verb::schema) {
        declare.running();
        declare.rows();
    }
    if (verb == Command::Verb::copy)
        sub.add_flag("--verify", command.verify, "Verify after the copy")->group("Verifying");
    if (verb >= Command::Verb::copy) declare.verifying();
    if (verb == Command::Verb::verify) declare.only_looking();
    declare.connecting();
    return sub;
}

/// Refuses flags for verifying that would have no effect, or that contradict each other.
void check_verifying(const CLI::App& verb, const Command& command) {
    const auto is_given = [&](const char* name) {
        const CLI::Option* option = verb.get_option_no_throw(name);
        return option && option->count() > 0;
    };
    for (const char* name : {"--repair", "--overwrite-newer", "--delete-extra", "--sample", "--count"}) {
        if (!is_given(name)) continue;
        if (command.verb == Command::Verb::copy && !command.verify) refuse("{} needs --verify", name);
        if (command.key) refuse("--key only shows a partition; to use {} on it, choose it with --where", name);
        if (is_given("--count") && name != "--sample"sv && name != "--count"sv)
            refuse("--count cannot go with {}", name);
    }
}

/// Which side's options a verb with one cluster was given.
bool is_about_the_source(const CLI::App& verb) {
    const auto has_options = [&](const char* group) {
        return std::ranges::contains(verb.parse_order(), group, &CLI::Option::get_group);
    };
    if (has_options("The source") && has_options("The target")) refuse("give the options of one side only");
    return has_options("The source") || (!has_options("The target") && !secure_getenv("CQLFERRY_TARGET_PASSWORD") &&
                                         secure_getenv("CQLFERRY_SOURCE_PASSWORD"));
}

/// The command line has the last word. A setting that only another verb has is passed over.
void apply_job_file(CLI::App& verb, const CLI::App& copy, Command& command) {
    JobOptions& job = command.job;
    const bool is_look = command.key || job.verify.kind == Purpose::Kind::count;  // Then a file's repairs do not apply.
    if (!std::filesystem::exists(job.source.url))
        refuse("there is no job file {}; a cluster is spelled cql://HOST/KEYSPACE", job.source.url);
    if (!job.target.url.empty()) refuse("a job file stands alone: put the target in it");
    JobFile file = JobFile::read(job.source.url);
    job.source.url = file.source;
    job.target.url = file.target;
    job.mapping.tables = std::move(file.tables);
    for (const JobFile::Setting& setting : file.settings) {
        const std::string name = "--" + setting.name;
        if (!copy.get_option_no_throw(name) || name == "--help")
            refuse("{}: there is no setting '{}'", setting.place, setting.name);
        CLI::Option* option = verb.get_option_no_throw(name);
        if (!option || option->count() > 0 || (is_look && option->get_group() == "Verifying")) continue;
        try {
            option->add_result(setting.values)->run_callback();
        } catch (const CLI::Error& error) {
            refuse("{}: {}", setting.place, error.what());
        }
    }
}

std::vector<VerbSyntax> syntax_of(const CLI::App& app) {
    std::vector<VerbSyntax> verbs;
    for (const CLI::App* verb : app.get_subcommands({})) {
        VerbSyntax& syntax = verbs.emplace_back(verb->get_name(), verb->get_description());
        for (const CLI::Option* option : verb->get_options()) {
            if (option->get_lnames().empty()) continue;
            const std::string type = option->get_type_name();
            syntax.options.push_back(
                {option->get_lnames()[0], option->get_description(),
                 type.contains('|') && !type.contains('%') ? split(type, '|') : std::vector<std::string>()});
        }
    }
    return verbs;
}

}  // namespace

bool parse_command_line(int argc, const char* const* argv, Command& command) {
    CLI::App app("Moves data into Apache Cassandra and ScyllaDB, exactly, while the application keeps running.",
                 "cqlferry");
    app.set_version_flag("--version", "cqlferry " CQLFERRY_VERSION)->group("");
    app.get_formatter()->column_width(36);
    app.get_formatter()->enable_footer_formatting(false);
    app.footer(examples);
    app.require_subcommand(0, 1);
    using enum Command::Verb;
    add_verb(app, command, plan, "plan", "Check, estimate, and show the DDL and some rows; write nothing");
    CLI::App& schema_verb =
        add_verb(app, command, schema, "schema", "Print the DDL that the target lacks, translated for it");
    schema_verb.add_flag("--diff", command.diff, "Show how the target differs, and exit 4 if it does")
        ->excludes(schema_verb.add_flag("--apply", command.apply, "Run the DDL on the target"));
    schema_verb.add_flag("--roles", command.roles, "Also roles, password hashes and grants; hashes are never shown");
    const CLI::App& copy_verb =
        add_verb(app, command, copy, "copy", "Create what is missing, then copy the data; run it again to resume");
    add_verb(app, command, verify, "verify", "Find missing, extra and different rows; run it again to resume");
    CLI::App& selftest_verb =
        *app.add_subcommand("selftest", "Prove exact copying on a cluster, in a scratch keyspace that is then dropped");
    selftest_verb
        .add_option("CLUSTER", command.job.target.url,
                    "cql://[USER@]HOST[:PORT][,HOST...]; the options of either side apply")
        ->required()
        ->type_name("");
    Declarations(selftest_verb, command).connecting();
    std::string shell;
    app.add_subcommand("completion", "Print the completion script for a shell")
        ->add_option("SHELL", shell)
        ->required()
        ->check(CLI::IsMember({"bash", "zsh", "fish"}));

    command.json = std::ranges::contains(std::span(argv, argc), std::string_view("--json"));
    try {
        app.parse(argc, argv);
    } catch (const CLI::ExtrasError&) {
        // Only an option's name is repeated: a stray argument may be a password.
        const std::vector<std::string> extras = app.remaining(true);
        const auto option = std::ranges::find_if(extras, [](const std::string& word) { return word.starts_with('-'); });
        const std::string verb = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
        refuse("{1}; see cqlferry {0}--help", verb,
               option != extras.end()
                   ? "there is no option " + option->substr(0, option->starts_with("--") ? option->find('=') : 2)
               : app.get_subcommands().empty()
                   ? "the first argument must be plan, schema, copy, verify, selftest or completion"
                   : "too many arguments");
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() != 0) refuse("{}", error.what());
        app.exit(error);
        return false;
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        refuse("no verb was given");
    }
    if (!shell.empty()) {
        std::cout << completion_script(shell, syntax_of(app));
        return false;
    }
    JobOptions& job = command.job;
    CLI::App& verb = *app.get_subcommands()[0];
    if (selftest_verb.parsed()) {
        command.verb = selftest;
        if (is_about_the_source(verb)) std::swap(job.source.url, job.target.url);
        return true;
    }
    const bool has_job_file = !job.source.url.contains("://") && !job.source.url.contains('@');
    // A job file may hold the settings of a verify that is run by itself, so only the typed ones must take effect.
    const bool repairs_typed = job.verify.writes() || job.verify.sample < 1;
    if (has_job_file) apply_job_file(verb, copy_verb, command);
    if (repairs_typed || command.verb == verify) check_verifying(verb, command);
    if (job.target.url.empty() && (command.verb != schema || command.apply || command.diff))
        refuse("a TARGET is needed");
    if (job.pass.memory < least_memory) refuse("--memory must be at least 64MiB");
    return true;
}

}  // namespace cqlferry::cli
