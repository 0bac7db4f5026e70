// Stands in front of one node, and spoils requests at random. It prints the port that it has taken on 127.0.0.1. When
// its input ends, it lets the late writes land, and prints how many of each fault it made.

#include <iostream>

#include "base/error.h"
#include "base/strings.h"
#include "cql/testing/faulty_link.h"

namespace {

template <class T>
T number(const std::string& text) {
    const auto parsed = cqlferry::parse_number<T>(text);
    if (!parsed) cqlferry::refuse("{} is not a fitting number", text);
    return *parsed;
}

}  // namespace

int main(int argc, char** argv) try {
    using namespace cqlferry;
    using namespace cql::testing;
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() < 5)
        refuse("usage: fault-proxy ADDRESS PORT SEED DELAY-SECONDS LATE-SECONDS [FAULT=RATE[:REQUEST,...]]...");
    const sockaddr_in node = loopback(arguments[0], number<uint16_t>(arguments[1]));
    FaultPlan::Settings settings{number<uint64_t>(arguments[2]), from_seconds(number<double>(arguments[3])),
                                 from_seconds(number<double>(arguments[4]))};
    for (const std::string& rule : std::span(arguments).subspan(5)) settings.rules.push_back(FaultRule::parse(rule));
    FaultPlan plan(std::move(settings));
    {
        const Listener listener(
            "127.0.0.1", 0, [&](uint16_t) { return [&](Channel& client) { FaultyLink(client, node, plan).run(); }; });
        std::cout << listener.port() << "\n" << std::flush;
        std::cin.ignore(std::numeric_limits<std::streamsize>::max());
    }
    std::cout << plan.report() << "\n";
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
