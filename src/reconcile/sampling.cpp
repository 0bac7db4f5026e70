#include "reconcile/sampling.h"

#include <boost/math/distributions/binomial.hpp>
#include <random>

namespace cqlferry {

std::vector<TokenRange> sample_of(TokenRange range, double share, uint64_t seed) {
    constexpr int parts = 256;
    const auto step = static_cast<__int128>(range.width() / parts);
    if (share >= 1 || step == 0) return {range};
    const auto scaled = [](__int128 width, double factor) {
        return std::min(static_cast<__int128>(static_cast<double>(width) * factor), width);
    };
    const __int128 piece = std::max<__int128>(scaled(step, share), 1);
    std::mt19937_64 random(seed);
    std::vector<TokenRange> pieces;
    for (int part = 0; part < parts; ++part) {
        const __int128 start = range.after.value + part * step;
        const __int128 offset = scaled(step - 1, std::uniform_real_distribution()(random));
        // What runs over the part's end goes on at its start, so that every token is as likely as any other.
        if (offset + piece > step) pieces.push_back({{start}, {start + (offset + piece - step)}});
        pieces.push_back({{start + offset}, {start + std::min(offset + piece, step)}});
    }
    return pieces;
}

double upper_bound_of(uint64_t differing, uint64_t sampled) {
    if (differing >= sampled) return 1;
    return boost::math::binomial::find_upper_bound_on_p(static_cast<double>(sampled), static_cast<double>(differing),
                                                        0.05);
}

}  // namespace cqlferry
