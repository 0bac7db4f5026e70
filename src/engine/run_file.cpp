#include "engine/run_file.h"

namespace cqlferry {
namespace {

constexpr size_t block_size = size_t{64} << 10;
constexpr size_t most_landmarks = 16384;

void write_times(ByteWriter& out, const Times& times) {
    out.number(std::to_underlying(times.written)).number(times.expires.time_since_epoch().count());
    out.number<uint8_t>(uint8_t{times.written_is_guess} | uint8_t{times.expiry_is_guess} << 1 |
                        uint8_t{times.surely_expires} << 2);
}

Times read_times(ByteReader& in) {
    Times times{WriteTime{in.number<int64_t>()}, Expiry(std::chrono::seconds(in.number<int64_t>()))};
    const auto guesses = in.number<uint8_t>();
    times.written_is_guess = guesses & 1;
    times.expiry_is_guess = guesses & 2;
    times.surely_expires = guesses & 4;
    return times;
}

}  // namespace

Run Run::at(const File& file, uint64_t offset) {
    const std::string header = file.read_at(offset, header_size);
    ByteReader in(header);
    const uint64_t start = offset + header_size;
    return {start, start + in.number<uint64_t>(), in.number<uint64_t>()};
}

void RunWriter::add(RowView row) {
    if (block_.size() == 0) block_.number<uint32_t>(0);
    write_times(block_.number(std::to_underlying(row.kind())), row.times());
    for (const Cell cell : row.cells()) block_.cell(cell);
    block_.number(static_cast<uint32_t>(row.parts().size()));
    for (const Part& part : row.parts()) write_times(block_.number(part.column).cell(part.value), part.times);
    if (block_.size() >= block_size) close_block();
}

void RunWriter::close_block() {
    if (blocks_++ % stride_ == 0) landmarks_.push_back(run_.end);
    if (landmarks_.size() == most_landmarks) {
        for (size_t i = 0; i < most_landmarks / 2; ++i) landmarks_[i] = landmarks_[2 * i];
        landmarks_.resize(most_landmarks / 2);
        stride_ *= 2;
    }
    block_.patch(0, static_cast<uint32_t>(block_.size() - 4));
    file_.write_at(run_.end, block_.bytes());
    run_.end += block_.size();
    run_.largest_block = std::max<uint64_t>(run_.largest_block, block_.size());
    block_.clear();
}

Run RunWriter::finish() {
    if (block_.size() > 0) close_block();
    file_.write_at(run_.start - Run::header_size, big_endian(run_.end - run_.start) + big_endian(run_.largest_block));
    return run_;
}

ReadResult RunReader::next(Batch& batch) {
    batch.reset(width_);
    if (run_.start == run_.end) return {};
    const auto size = load_big<uint32_t>(file_.read_at(run_.start, 4).data());
    run_.start += 4 + size;
    batch.source_bytes = size;
    for (ByteReader in(batch.keep(file_.read_at(run_.start - size, size)).bytes()); !in.done();) {
        const Row::Kind kind{in.number<uint8_t>()};
        for (Cell& cell : batch.add_row(kind, read_times(in))) cell = in.cell();
        for (size_t left = in.count(); left > 0; --left) {
            Part part{.column = in.number<uint32_t>(), .value = in.cell()};
            part.times = read_times(in);
            batch.add_part(part);
        }
    }
    return {run_.start == run_.end ? ReadResult::Status::done : ReadResult::Status::more};
}

}  // namespace cqlferry
