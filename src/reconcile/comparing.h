#pragma once

#include "reconcile/pairing.h"

namespace cqlferry {

/// Scans both sides of a table in the target's order and merges them. Stretches with differences are put off, and
/// looked at again while the scan goes on.
class Comparing : public Procedure {
public:
    Comparing(Transfer given, Pairing pairing, Purpose purpose)
        : Procedure(std::move(given)), pairing_(std::move(pairing)), purpose_(purpose) {}

    std::vector<Unit> begin(const Patience& patience) override;
    void work(const Worker& worker, Ledger::Ticket ticket) override;

private:
    const Pairing pairing_;
    const Purpose purpose_;
};

}  // namespace cqlferry
