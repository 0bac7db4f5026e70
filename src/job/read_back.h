#pragma once

#include "job/options.h"
#include "job/stage.h"

namespace cqlferry {

/// The target of a job, opened as a source. Its tables exist.
class ReadBack {
public:
    /// `config` is the target's, with the job's tokens and rules. `patience` must outlive this.
    ReadBack(cql::SourceConfig config, const Patience& patience) : config_(std::move(config)), patience_(patience) {}

    /// The transfer's table as the target has it. This must outlive the result.
    std::shared_ptr<TableSource> open(const Transfer& transfer, const std::string& where, const Purpose& purpose);

    /// Adds the comparing of a table, and its sort if it needs one.
    void add(Stage::Work& work, Transfer transfer, const TableMapping& mapping, const Purpose& purpose,
             const Books& books);

private:
    cql::SourceConfig config_;
    const Patience& patience_;
    std::unique_ptr<Source> target_;
};

}  // namespace cqlferry
