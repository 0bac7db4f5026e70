#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "cli/verbs.h"

namespace cqlferry::cli {
namespace {

void tune_process() {
    // Pages come and go all the time. Keeping their memory spares the page faults, and one arena keeps it from piling
    // up.
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    mallopt(M_ARENA_MAX, 1);
    // NOLINTEND(concurrency-mt-unsafe)
    // A large cluster takes a connection for each shard of each node.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/// The first Ctrl-C asks for a stop, and the second ends the process. Call it before any thread starts.
std::stop_token stop_on_signal() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigset_t blocked = signals;
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    const std::stop_source stop;
    std::thread([signals, stop] {
        int received = 0;
        sigwait(&signals, &received);
        stop.request_stop();
        log(Level::note, "stopping once the writes under way are done; Ctrl-C again stops at once");
        sigwait(&signals, &received);
        _exit(unfinished);
    }).detach();
    return stop.get_token();
}

ExitCode run_verb(Invocation& invocation) {
    const Command& command = invocation.command;
    if (!command.job.source.url.empty() && !command.job.target.url.empty())
        invocation.result["job"] = job_name(command.job);
    switch (command.verb) {
        case Command::Verb::plan: return run_plan(invocation);
        case Command::Verb::schema: return run_schema(invocation);
        case Command::Verb::copy: return run_copy(invocation);
        case Command::Verb::verify: return run_verify(invocation);
        case Command::Verb::selftest: return run_selftest(invocation);
    }
    std::unreachable();
}

ExitCode exit_code_for(const std::exception& exception, bool wrote_rows) {
    if (dynamic_cast<const Cancelled*>(&exception)) return unfinished;
    const auto* error = dynamic_cast<const Error*>(&exception);
    if (error && error->kind() == Error::Kind::unfinished) return unfinished;
    return error && error->kind() == Error::Kind::refused && !wrote_rows ? refused : failed;
}

int run(int argc, const char* const* argv) {
    constexpr std::array statuses{"complete", "failed", "refused", "rejected_rows", "differences", "unfinished"};
    tune_process();
    Command command;
    std::optional<Console> console;
    std::ostringstream text;
    Json result{{"job", nullptr}, {"status", nullptr}, {"tables", Json::array()}};
    ExitCode code = complete;
    std::string error;
    bool wrote_rows = false;
    try {
        if (!parse_command_line(argc, argv, command)) return complete;
        console.emplace(command.json);
        const Patience patience{stop_on_signal(), command.job.wait,
                                [&](const std::string& why) { console->set_waiting(why); }};
        Invocation invocation{command, patience, *console, text, result, wrote_rows};
        code = run_verb(invocation);
    } catch (const std::exception& exception) {
        code = exit_code_for(exception, wrote_rows);
        result["error"] = error = exception.what();
    }
    if (!console) console.emplace(command.json);
    result["status"] = statuses[code];
    if (!command.json) std::cout << text.view() << std::flush;
    if (!error.empty()) log(code == unfinished ? Level::warning : Level::error, error);
    if (code == unfinished) log(Level::note, "run the same command again to go on");
    if (command.json) std::cout << to_line(result) << "\n" << std::flush;
    return std::cout || code != complete ? code : failed;
}

}  // namespace
}  // namespace cqlferry::cli

int main(int argc, char** argv) try { return cqlferry::cli::run(argc, argv); } catch (...) {
    return cqlferry::cli::failed;  // Not even the error could be printed.
}
