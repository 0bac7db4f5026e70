#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "cql/wire/responses.h"

namespace cqlferry::cql {
namespace {

struct Collector : Decoder::Receiver {
    bool wants(const Header&, size_t size) override { return size <= limit; }
    void receive(const Header& header, std::string body) override { bodies[header.stream] = std::move(body); }

    size_t limit = max_body_size;
    std::map<int16_t, std::string> bodies;
};

/// Of sizes around that of a frame, and some that compress.
std::string random_body(std::mt19937& random) {
    const std::array<size_t, 5> sizes{0, random() % 100, random() % 50'000, 131'060 + random() % 15,
                                      random() % 400'000};
    std::string body(sizes[random() % sizes.size()], 'x');
    if (random() % 2) std::ranges::generate(body, [&] { return static_cast<char>(random()); });
    return body;
}

TEST(Framing, MessagesSurviveBeingCutAnywhere) {
    std::mt19937 random(1);
    for (int round = 0; round < 40; ++round) {
        const Framing framing{round % 2 == 1, round % 4 >= 2};
        Encoder encoder;
        Decoder decoder;
        encoder.set_framing(framing);
        decoder.set_framing(framing);
        Collector collector;
        if (round % 5 == 0) collector.limit = 100'000;
        std::map<int16_t, std::string> expected;
        for (int16_t stream = 0; stream < 20; ++stream) {
            const std::string body = random_body(random);
            encoder.add({.stream = stream}, body);
            if (body.size() <= collector.limit) expected[stream] = body;
        }
        std::string bytes;
        encoder.take(bytes);
        for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
            size = 1 + random() % (random() % 2 ? 12 : 200'000);
            decoder.feed(Bytes(bytes).substr(at, size), collector);
        }
        EXPECT_TRUE(collector.bodies == expected) << "round " << round;
    }
}

TEST(Framing, EveryFlippedBitOfAFrameIsNoticed) {
    for (const bool lz4 : {false, true}) {
        Encoder encoder;
        encoder.set_framing({true, lz4});
        encoder.add({.version = 5}, std::string(60, 'a'));
        std::string bytes;
        encoder.take(bytes);
        for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
            std::string damaged = bytes;
            damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
            Decoder decoder;
            decoder.set_framing({true, lz4});
            Collector collector;
            EXPECT_THROW(decoder.feed(damaged, collector), Error) << bit;
        }
    }
}

TEST(Framing, AnotherProtocolAndHugeSizesAreRefusedAtOnce) {
    Collector collector;
    EXPECT_THROW(Decoder().feed("HTTP/1.1 400 Bad Request", collector), Error);
    EXPECT_THROW(Decoder().feed(from_hex("84000000087fffffff"), collector), Error);
    EXPECT_THROW(Decoder().feed(from_hex("8401000008000000057fffffff00"), collector), Error);
}

TEST(Messages, RequestsComeBackAsTheyWereSent) {
    const Parameters sent{
        Consistency::local_quorum,   {Cell::of("ab"), Cell::null(), Cell::absent(), Cell::of("")}, 77, "state", true,
        std::chrono::sys_seconds(9s)};
    for (const int version : {4, 5}) {
        const std::string body = encode_execute(version, {"id", "result"}, sent);
        const auto [prepared, id, got] = decode_execute(version, body);
        EXPECT_EQ(id, "id");
        EXPECT_EQ(std::tie(got.consistency, got.values, got.page_size, got.paging_state, got.skip_metadata),
                  std::tie(sent.consistency, sent.values, sent.page_size, sent.paging_state, sent.skip_metadata));
        EXPECT_EQ(got.now, version == 5 ? sent.now : std::nullopt);
    }
    BatchBuilder builder;
    builder.add({"x"}, 1).cell(Cell::absent());
    EXPECT_EQ(to_hex(builder.finish(4, Consistency::one, {})), "010001010001780001fffffffe000100");
}

TEST(Messages, DamagedResultsGiveErrorsAndNothingWorse) {
    const Type nested{Kind::map, {{Kind::text}, {Kind::user, {{Kind::tuple, {{Kind::int32}}}}, {"f"}, "u"}}};
    const std::string cells = ByteWriter().cell(Cell::of("v")).release();
    const std::string rows = encode_rows({1, {{"c", nested}}, "more", 1, cells});
    const std::string prepared = encode_prepared(5, {{"id", "result"}, {{"m", nested}}, {{"c", nested}}});
    EXPECT_EQ(decode_rows(rows).columns.at(0).type.parts.at(1).fields, std::vector<std::string>{"f"});
    EXPECT_EQ(decode_prepared(5, prepared).statement.result_id, "result");
    std::mt19937 random(2);
    int refused = 0;
    for (int round = 0; round < 20'000; ++round) {
        std::string damaged = round % 2 ? rows : prepared;
        damaged[random() % damaged.size()] = static_cast<char>(random());
        damaged.resize(damaged.size() - random() % 3);
        try {
            round % 2 ? static_cast<void>(decode_rows(damaged)) : static_cast<void>(decode_prepared(5, damaged));
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 5000);
}

}  // namespace
}  // namespace cqlferry::cql
