#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace cqlferry {

/// Something that ends the run. Failures that are retried, or that cost one row, are return values instead.
class Error : public std::runtime_error {
public:
    enum class Kind {
        refused,     ///< The job cannot be done as asked; the user has to change something.
        failed,      ///< Something broke.
        unfinished,  ///< Running the same command later may finish the job.
    };

    Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
    Kind kind() const { return kind_; }

private:
    Kind kind_;
};

/// Thrown by a wait that was told to stop.
struct Cancelled : std::exception {
    const char* what() const noexcept override { return "interrupted"; }
};

[[noreturn]] void throw_error(Error::Kind kind, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
    throw_error(Error::Kind::refused, format.get(), fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw_error(Error::Kind::failed, format.get(), fmt::make_format_args(args...));
}

}  // namespace cqlferry
