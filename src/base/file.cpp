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
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) {
    check(descriptor_ >= 0);
}

File::~File() { close(descriptor_); }

void File::append(Bytes bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
        check(written >= 0);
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
