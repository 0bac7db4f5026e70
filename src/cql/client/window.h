#pragma once

#include <algorithm>

#include "base/time.h"

namespace cqlferry::cql {

/// How many requests one node is given at a time. It grows while answers come nearly as fast as they ever did, shrinks
/// gently once they queue up, and halves on a timeout or overload.
class Window {
public:
    struct Shape {
        double initial;
        double largest;
        Duration queueing;  ///< How much delay may build up on the server
    };

    static constexpr Shape for_pages{4, 8, 500ms};
    static constexpr Shape for_writes{32, 256, 25ms};

    explicit Window(Shape shape) : shape_(shape), size_(shape.initial) {}

    size_t size() const { return static_cast<size_t>(size_); }
    /// A node with several shards can take more.
    void set_shards(size_t shards) { scale_ = std::max(1.0, static_cast<double>(shards) / 4); }

    void answered(Moment sent_at, Moment now) {
        const Duration latency = now - sent_at;
        if (now - period_start_ > 30s) {  // The quickest is forgotten in time, since tables and routes differ.
            period_start_ = now;
            quickest_before_ = std::exchange(quickest_, latency);
        }
        quickest_ = std::min(quickest_, latency);
        typical_ += (latency - typical_) / 8;
        if (typical_ > 2 * std::min(quickest_, quickest_before_) + shape_.queueing) {
            shrink(0.8, sent_at, now);
        } else {
            size_ = std::min(size_ + 0.125, shape_.largest * scale_);
        }
    }

    void overloaded(Moment sent_at, Moment now) { shrink(0.5, sent_at, now); }

private:
    /// What was sent before the last cut says nothing about its effect.
    void shrink(double factor, Moment sent_at, Moment now) {
        if (sent_at < shrunk_at_) return;
        shrunk_at_ = now;
        size_ = std::max(size_ * factor, 1.0);
    }

    Shape shape_;
    double size_;
    double scale_ = 1;
    Duration typical_{};
    Duration quickest_ = 1h;
    Duration quickest_before_ = 1h;
    Moment period_start_;
    Moment shrunk_at_;
};

}  // namespace cqlferry::cql
