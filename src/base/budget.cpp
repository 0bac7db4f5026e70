#include "base/budget.h"

#include "base/error.h"

namespace cqlferry {

Budget::Lease& Budget::Lease::operator=(Lease&& other) noexcept {
    shrink_to(0);
    budget_ = other.budget_;
    bytes_ = std::exchange(other.bytes_, 0);
    return *this;
}

void Budget::Lease::shrink_to(size_t bytes) {
    if (bytes >= bytes_) return;
    const std::scoped_lock lock(budget_->mutex_);
    budget_->used_ -= std::exchange(bytes_, bytes) - bytes;
    if (budget_->used_ <= budget_->total_) budget_->overdraft_.reset();
    budget_->returned_.notify_one();
}

Budget::Lease Budget::take(size_t bytes, const std::stop_token& stop) {
    if (shared_) {
        if (used_ + bytes > total_ && !overdraft_) overdraft_ = shared_->take(shared_->total_, stop);
        return grant(bytes);
    }
    const std::scoped_lock turn(turn_);
    std::unique_lock lock(mutex_);
    awaited_ = true;
    const bool room = returned_.wait(lock, stop, [&] { return used_ == 0 || used_ + bytes <= total_; });
    awaited_ = false;
    if (!room) throw Cancelled();
    return grant(bytes);
}

std::optional<Budget::Lease> Budget::try_take(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (awaited_ || used_ + bytes > total_) return std::nullopt;
    return grant(bytes);
}

Budget::Lease Budget::grant(size_t bytes) {
    used_ += bytes;
    Lease lease;
    lease.budget_ = this;
    lease.bytes_ = bytes;
    return lease;
}

}  // namespace cqlferry
