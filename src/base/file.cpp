#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/error.h"

namespace cqlferry {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

File::File(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
    check(descriptor_ >= 0);
}

File::~File() { close(descriptor_); }

uint64_t File::size() const { return lseek(descriptor_, 0, SEEK_END); }

std::string File::read_at(uint64_t offset, size_t size) const {
    std::string bytes(size, '\0');
    const ssize_t got = pread(descriptor_, bytes.data(), size, static_cast<off_t>(offset));
    if (got != std::ssize(bytes)) fail("cannot read {}: {}", path_.string(), got < 0 ? last_error() : "it ends early");
    return bytes;
}

void File::write_at(uint64_t offset, Bytes bytes) {
    while (!bytes.empty()) {
        const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        check(written >= 0);
        offset += written;
        bytes.remove_prefix(written);
    }
}

void File::truncate(uint64_t size) { check(ftruncate(descriptor_, static_cast<off_t>(size)) == 0); }

void File::sync() { check(fdatasync(descriptor_) == 0); }

bool File::try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

void File::check(bool succeeded) const {
    if (!succeeded) fail("cannot write {}: {}", path_.string(), last_error());
}

std::string read_file(const std::filesystem::path& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) refuse("cannot read {}: {}", path.string(), last_error());
    return (std::ostringstream() << file.rdbuf()).str();
}

void replace_file(const std::filesystem::path& path, Bytes content) {
    const std::filesystem::path draft = path.string() + ".new";
    File file(draft);
    file.truncate(0);
    file.append(content);
    file.sync();
    std::filesystem::rename(draft, path);
}

}  // namespace cqlferry
