#include <gtest/gtest.h>

#include "base/error.h"
#include "cql/fuzz/fuzz.h"
#include "cql/wire/responses.h"
#include "text/literal.h"

namespace cqlferry::cql::fuzz {
namespace {

/// Writes down all that a decoder tells it.
struct Transcript : Decoder::Receiver {
    bool wants(const Header& header, size_t size) override {
        require(size <= max_body_size, "a body is within the limit");
        out.number(header.stream).number(header.flags).number(std::to_underlying(header.opcode)).number(size);
        return size <= 20'000 && header.stream != 2;
    }

    void receive(const Header& header, std::string body) override {
        require(body.size() <= 20'000 && header.stream != 2, "only a wanted body is received");
        out.cell(Cell::of(body));
    }

    ByteWriter out;
};

/// Feeds the stream whole and in pieces.
void decode_stream(Framing framing, Bytes stream, Random& random) {
    std::string refusal;
    const auto transcribe = [&](size_t longest_piece) {
        Decoder decoder;
        decoder.set_framing(framing);
        Transcript transcript;
        try {
            for (ByteReader in(stream); !in.done();) {
                const std::vector piece(std::from_range,
                                        in.take(std::min(in.rest().size(), 1 + random() % longest_piece)));
                decoder.feed({piece.data(), piece.size()}, transcript);
            }
        } catch (const Error& error) {
            transcript.out.raw(refusal = error.what());
        }
        return transcript.out.release();
    };
    const std::string whole = transcribe(SIZE_MAX);
    require(transcribe(1 + random() % 64) == whole, "where a stream is cut makes no difference");
    if (!refusal.empty()) fail("{}", refusal);
}

std::string stream_of_messages(Framing framing) {
    Encoder encoder;
    encoder.set_framing(framing);
    int16_t stream = 0;
    for (const std::string& body : {std::string(), encode_void(), std::string(30, 'a'), std::string(90, 'b') + "end"})
        encoder.add({.is_response = true, .stream = stream++, .opcode = Opcode::result}, body);
    std::string bytes;
    encoder.take(bytes);
    return bytes;
}

TEST(Fuzz, Streams) {
    Corpus corpus;
    for (const uint8_t mode : {0, 1, 2, 3})
        corpus.examples.push_back(big_endian(mode) + stream_of_messages({mode % 2 == 1, mode > 1}));
    const auto decode = [](Bytes input, Random& random) {
        ByteReader in(input);
        const auto mode = in.number<uint8_t>();
        decode_stream({(mode & 1) != 0, (mode & 2) != 0}, in.rest(), random);
    };
    EXPECT_EQ(run(corpus, decode), "");
}

// Checksums stop nearly every mutation of a frame, so these are sealed afterwards. An input is a run of payloads, each
// after the size that it claims to have once it is decompressed.
TEST(Fuzz, FramesWithGoodChecksums) {
    const auto entry = [](size_t plain_size, Bytes payload) {
        return ByteWriter().number(static_cast<uint16_t>(plain_size)).string(payload).release();
    };
    const std::string plain = stream_of_messages({});
    const std::string frame = stream_of_messages({true, true});
    const Corpus corpus{{entry(0, plain), entry(0, plain.substr(0, 40)) + entry(0, plain.substr(40)),
                         entry(plain.size(), frame.substr(8, frame.size() - 12))}};
    const auto decode = [](Bytes input, Random& random) {
        std::vector<std::pair<uint16_t, Bytes>> payloads;
        Framing framing{true, random() % 2 == 0};
        for (ByteReader in(input); !in.done();) {
            const auto plain_size = in.number<uint16_t>();
            payloads.emplace_back(plain_size, in.string());
            framing.lz4 |= plain_size > 0;
        }
        std::string stream;
        for (const auto& [plain_size, payload] : payloads)
            seal_frame(stream, framing, payload, plain_size, random() % 2);
        decode_stream(framing, stream, random);
    };
    EXPECT_EQ(run(corpus, decode), "");
}

std::string cells_of(const std::vector<std::string>& values) {
    ByteWriter out;
    for (const std::string& value : values) out.cell(Cell::of(value));
    return out.release();
}

std::vector<ColumnSpec> some_columns() {
    using enum Kind;
    const Type fields{user, {{tuple, {{decimal}, {duration}}}}, {"f"}, "u"};
    return {
        {"a", {bigint}}, {"b", {map, {{text}, fields}}}, {"c", {list, {{inet}}}}, {"d", {.kind = custom, .name = "x"}}};
}

/// The protocol's numbers for some types, and lengths.
std::vector<std::string> type_words() {
    std::vector<std::string> words{big_endian(4), big_endian(8), big_endian(16)};
    for (const uint16_t kind : {0x06, 0x07, 0x0B, 0x0E, 0x11, 0x12, 0x15, 0x20, 0x21, 0x22, 0x30, 0x31, 0xFFFF})
        words.push_back(big_endian(kind));
    return words;
}

TEST(Fuzz, Rows) {
    const std::string fields = cells_of({cells_of({from_hex("000000020539"), from_hex("020406")})});
    const std::string row = cells_of({"12345678", big_endian(1) + cells_of({"key", fields}),
                                      big_endian(2) + cells_of({"1234", "0123456789abcdef"}), ""});
    const Corpus corpus{{encode_rows({4, some_columns(), "more", 2, row + row}), encode_rows({4, {}, "", 1, row}),
                         encode_rows({1, {{"t", {Kind::time}}}, "", 1, cells_of({big_endian(int64_t{5})})})},
                        type_words()};
    const auto decode = [](Bytes input, Random&) {
        const Rows rows = decode_rows(input);
        require(rows.row_count <= rows.cells.size() / 4, "each row has a cell");
        require(rows.columns.empty() || rows.columns.size() == rows.column_count, "each column is described");
        const bool claims_more = rows.column_count > 0 && (input[7] & 2) != 0;
        require(!claims_more || !rows.paging_state.empty(), "a page that is not the last does not look like it");
        const std::string again = encode_rows(rows);
        require(encode_rows(decode_rows(again)) == again, "rows come back as they were sent");
        ByteReader in(rows.cells);
        for (size_t left = rows.row_count; left > 0; --left) {
            for (const ColumnSpec& column : rows.columns)
                require(!to_literal(column.type, in.cell()).empty(), "any value can be shown");
        }
    };
    EXPECT_EQ(run(corpus, decode), "");
}

TEST(Fuzz, ResultsThatContradictThemselvesAreRefused) {
    const auto paged = [](Bytes state) {
        return ByteWriter().number(2).number(6).number(1).cell(Cell::of(state)).number(0).release();
    };
    EXPECT_EQ(decode_rows(paged("x")).paging_state, "x");
    EXPECT_THROW(decode_rows(paged("")), Error);
    EXPECT_THROW(decode_rows(encode_rows({.row_count = 1, .cells = cells_of({""})})), Error);
}

/// An input is a header's flags, a byte for the version and opcode, and a body.
std::string message(uint8_t flags, int version, Opcode opcode, Bytes body) {
    const auto kind = static_cast<uint8_t>(std::to_underlying(opcode) << 1 | (version - 4));
    return ByteWriter().number(flags).number(kind).raw(body).release();
}

/// Decodes a body, and encodes what it found.
std::string recode(int version, Opcode opcode, Bytes body) {
    switch (opcode) {
        case Opcode::error: return encode_error(decode_error(body));
        case Opcode::supported: return encode_supported(decode_supported(body));
        case Opcode::result: return encode_prepared(version, decode_prepared(version, body));
        case Opcode::startup: return encode_startup(decode_startup(body));
        case Opcode::prepare: return encode_prepare(version, decode_prepare(body));
        case Opcode::query: {
            const DecodedStatement query = decode_query(version, body);
            return encode_query(version, query.text_or_id, query.parameters);
        }
        case Opcode::execute: {
            const DecodedStatement execute = decode_execute(version, body);
            return encode_execute(version, {std::string(execute.text_or_id)}, execute.parameters);
        }
        case Opcode::batch: {
            BatchBuilder builder;
            for (const auto& [prepared, id, parameters] : decode_batch(body)) {
                ByteWriter& out = builder.add({std::string(id)}, parameters.values.size());
                for (const Cell value : parameters.values) out.cell(value);
            }
            return builder.finish(version, Consistency::one, {});
        }
        default: fail("no such message");
    }
}

TEST(Fuzz, OtherMessages) {
    const Parameters parameters{Consistency::all,
                                {Cell::of("ab"), Cell::null(), Cell::absent()},
                                77,
                                "state",
                                true,
                                std::chrono::sys_seconds(9s)};
    ByteWriter preamble;
    preamble.raw("0123456789abcdef").number<uint16_t>(1).string("warning");
    preamble.number<uint16_t>(1).string("name").cell(Cell::of("payload"));
    Corpus corpus{{message(Header::traced | Header::has_warnings | Header::has_payload, 4, Opcode::error,
                           preamble.raw(encode_error({ErrorCode::unprepared, "why", "id"})).bytes()),
                   message(0, 4, Opcode::supported, encode_supported({{"COMPRESSION", {"lz4", "snappy"}}, {"B", {}}})),
                   message(0, 4, Opcode::startup, encode_startup({{"CQL_VERSION", "3.0.0"}, {"A", ""}}))},
                  type_words()};
    for (const int version : {4, 5}) {
        BatchBuilder batch;
        batch.add({"one"}, 2).cell(Cell::of("v")).cell(Cell::null());
        batch.add({"two"}, 0);
        const auto add = [&](Opcode opcode, Bytes body) {
            corpus.examples.push_back(message(0, version, opcode, body));
        };
        add(Opcode::result, encode_prepared(version, {{"id", "result"}, some_columns(), some_columns()}));
        add(Opcode::prepare, encode_prepare(version, "SELECT"));
        add(Opcode::query, encode_query(version, "SELECT", parameters));
        add(Opcode::execute, encode_execute(version, {"id", "result"}, parameters));
        add(Opcode::batch, batch.finish(version, Consistency::one, {}));
    }
    const auto decode = [](Bytes input, Random&) {
        ByteReader in(input);
        const Header header{.flags = in.number<uint8_t>()};
        const auto kind = in.number<uint8_t>();
        const int version = 4 + kind % 2;
        const Opcode opcode{static_cast<uint8_t>(kind / 2)};
        Bytes body = in.rest();
        take_preamble(header, body);
        const std::string again = recode(version, opcode, body);
        require(recode(version, opcode, again) == again, "a message comes back as it was sent");
    };
    EXPECT_EQ(run(corpus, decode), "");
}

}  // namespace
}  // namespace cqlferry::cql::fuzz
