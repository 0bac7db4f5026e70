#pragma once

#include <filesystem>
#include <string>

#include "base/bytes.h"

namespace cqlferry {

/// An open file, created private to its owner. Every failure throws, naming the path.
class File {
public:
    explicit File(std::filesystem::path path);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    uint64_t size() const;
    /// Any thread. The bytes must be there.
    std::string read_at(uint64_t offset, size_t size) const;
    void write_at(uint64_t offset, Bytes bytes);
    void append(Bytes bytes) { write_at(size(), bytes); }
    void truncate(uint64_t size);
    void sync();
    /// Takes the lock on the file unless another process has it. It ends with this object, or with the process.
    bool try_lock() const;

private:
    void check(bool succeeded) const;

    std::filesystem::path path_;
    int descriptor_;
};

std::string read_file(const std::filesystem::path& path);

/// After a crash at any point, the file holds either its old content or the new.
void replace_file(const std::filesystem::path& path, Bytes content);

}  // namespace cqlferry
