#include "model/big_number.h"

#include <openssl/bn.h>

#include <memory>

namespace cqlferry {

Digits Digits::of(Bytes varint) {
    const bool negative = !varint.empty() && static_cast<int8_t>(varint[0]) < 0;
    const std::unique_ptr<BIGNUM, decltype(&BN_free)> number(
        BN_signed_bin2bn(reinterpret_cast<const unsigned char*>(varint.data()), static_cast<int>(varint.size()),
                         nullptr),
        BN_free);
    const auto release = [](char* text) { OPENSSL_free(text); };
    const std::unique_ptr<char, decltype(release)> text(number ? BN_bn2dec(number.get()) : nullptr);
    if (!text) throw std::bad_alloc();
    return {negative ? -1 : BN_is_zero(number.get()) ? 0 : 1, text.get() + (negative ? 1 : 0)};
}

}  // namespace cqlferry
