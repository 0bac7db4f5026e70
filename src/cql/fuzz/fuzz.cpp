#include "cql/fuzz/fuzz.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/strings.h"
#include "base/time.h"

namespace cqlferry::cql::fuzz {
namespace {

constexpr uint64_t least_rounds = 50'000;
constexpr size_t longest_input = 4096;
constexpr size_t kept_mutations = 512;

uint64_t setting(const char* name, uint64_t otherwise) {
    const char* text = secure_getenv(name);
    if (!text) return otherwise;
    const auto number = parse_number<uint64_t>(text);
    if (!number) refuse("{} is not a whole number: {}", name, text);
    return *number;
}

class Mutator {
public:
    Mutator(const Corpus& corpus, Random& random) : corpus_(corpus), random_(random), kept_(corpus.examples) {}

    std::string next() {
        std::string input = any(below(2) ? corpus_.examples : kept_);
        for (size_t changes = 1 + below(1 + below(6)); changes > 0; --changes) change(input);
        input.resize(std::min(input.size(), longest_input));
        return input;
    }

    void keep(const std::string& input) {
        (kept_.size() < kept_mutations ? kept_.emplace_back() : kept_[below(kept_.size())]) = input;
    }

private:
    size_t below(size_t limit) { return random_() % limit; }
    const std::string& any(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

    std::string piece_of(const std::string& text) {
        const size_t start = below(text.size() + 1);
        return text.substr(start, 1 + below(40));
    }

    /// A length or count at the edge of its range, in one, two or four bytes.
    std::string edge_number() {
        constexpr std::array<int32_t, 12> edges{0, 1, 2, -1, -2, -3, 0x7F, 0x80, 0x7FFF, 0x8000, INT32_MAX, INT32_MIN};
        const std::string bytes = big_endian(edges[below(edges.size())]);
        return bytes.substr(bytes.size() - (size_t{1} << below(3)));
    }

    void change(std::string& input) {
        const size_t at = below(input.size() + 1);
        const auto overwrite = [&](const std::string& bytes) { input.replace(at, bytes.size(), bytes); };
        const int byte = at < input.size() ? input[at] : 0;
        const std::string word = corpus_.words.empty() ? edge_number() : any(corpus_.words);
        switch (below(10)) {
            case 0: overwrite({static_cast<char>(byte ^ 1 << below(8))}); break;
            case 1: overwrite({static_cast<char>(byte + below(9) - 4)}); break;
            case 2: overwrite({static_cast<char>(random_())}); break;
            case 3: overwrite(edge_number()); break;
            case 4: overwrite(word); break;
            case 5: input.insert(at, word); break;
            case 6: input.insert(at, join(std::vector(1 + below(100), word), "")); break;
            case 7: input.insert(at, piece_of(any(kept_))); break;
            case 8: input.erase(at, 1 + below(8)); break;
            default: input.resize(at);
        }
    }

    const Corpus& corpus_;
    Random& random_;
    std::vector<std::string> kept_;
};

}  // namespace

std::string run(const Corpus& corpus, const Target& target) {
    const uint64_t seed = setting("CQLFERRY_FUZZ_SEED", 1);
    const std::chrono::seconds length(setting("CQLFERRY_FUZZ_SECONDS", 0));
    if (length > 0s)
        fmt::println(stderr, "CQLFERRY_FUZZ_SEED={}", seed);  // A sanitizer leaves no chance to say it later.
    Random random(seed);
    Mutator mutator(corpus, random);
    uint64_t rounds = 0;
    uint64_t refused = 0;
    for (const Moment end = Clock::now() + length; rounds < least_rounds || Clock::now() < end; ++rounds) {
        const bool is_example = rounds < corpus.examples.size();
        const std::string input = is_example ? corpus.examples[rounds] : mutator.next();
        const std::vector<char> exact(input.begin(), input.end());
        try {
            target({exact.data(), exact.size()}, random);
            mutator.keep(input);
        } catch (const std::exception& exception) {
            if (is_example || !dynamic_cast<const Error*>(&exception))
                return fmt::format("{}; seed {}, round {}, input 0x{}", exception.what(), seed, rounds, to_hex(input));
            ++refused;
        }
    }
    const std::string counts = fmt::format("{} inputs, {} refused", rounds, refused);
    if (length > 0s) fmt::println(stderr, "{}", counts);
    return std::min(refused, rounds - refused) < rounds / 100 ? "the run is one-sided: " + counts : "";
}

void require(bool holds, const char* property) {
    if (!holds) throw std::logic_error(fmt::format("it does not hold that {}", property));
}

}  // namespace cqlferry::cql::fuzz
