#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

namespace cqlferry {

/// A number of bytes that threads share.
class Budget {
public:
    /// Bytes that return to the budget when this is destroyed.
    class Lease {
    public:
        Lease() = default;
        Lease(Lease&& other) noexcept { *this = std::move(other); }
        Lease& operator=(Lease&& other) noexcept;
        ~Lease() { shrink_to(0); }

        void shrink_to(size_t bytes);

    private:
        friend Budget;
        Budget* budget_ = nullptr;
        size_t bytes_ = 0;
    };

    explicit Budget(size_t bytes) : total_(bytes) {}
    /// For one thread, which may hold any number of leases and none of `shared`. To go over, it waits for all of
    /// `shared` and keeps that meanwhile. So one such thread is over at a time, and none waits for another in a circle.
    Budget(size_t bytes, Budget& shared) : total_(bytes), shared_(&shared) {}

    size_t total() const { return total_; }

    /// Waits for room, ahead of `try_take`. More than the total is granted once nothing else is held.
    /// The caller must hold no other lease.
    Lease take(size_t bytes, const std::stop_token& stop);
    std::optional<Lease> try_take(size_t bytes);

private:
    Lease grant(size_t bytes);

    const size_t total_;
    Budget* const shared_ = nullptr;
    std::optional<Lease> overdraft_;
    std::mutex turn_;  // Held by the waiter that is served next, so that a large request is not starved.
    std::mutex mutex_;
    std::condition_variable_any returned_;
    size_t used_ = 0;
    bool awaited_ = false;
};

}  // namespace cqlferry
