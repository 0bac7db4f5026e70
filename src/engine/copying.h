#pragma once

#include "engine/worker.h"

namespace cqlferry {

/// Writes each batch of the source to the sink.
class Copying : public Procedure {
public:
    using Procedure::Procedure;

    void work(const Worker& worker, Ledger::Ticket ticket) override;
};

}  // namespace cqlferry
