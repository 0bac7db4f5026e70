#pragma once

#include "job/read_back.h"
#include "reconcile/inspect.h"

namespace cqlferry {

/// What makes a job the same job: its keyspaces, tables and mapping. It has no hosts, so that a job can be resumed
/// through others; the tables' ids show whether they are the same clusters.
std::string job_definition(const JobOptions& options);
/// Unless one was given, it follows from the definition and the hosts.
std::string job_name(const JobOptions& options);

/// A source, a sink and the mapping between them, connected and checked.
class Job {
public:
    /// `patience` must outlive this.
    Job(JobOptions options, const Patience& patience);

    const Schema& source_schema() const { return source_->schema(); }
    const Mapping& mapping() const { return mapping_; }
    /// With their passwords. The target's has no contacts if there is no target.
    const cql::ClusterConfig& source_cluster() const { return source_cluster_; }
    const cql::ClusterConfig& target_cluster() const { return target_cluster_; }
    const Schema& wanted() const { return mapping_.wanted; }
    /// Without a target, the statements that create the schema as the source has it.
    const SchemaPlan& schema_plan() const { return plan_; }
    /// Refuses if the plan has problems.
    void require_no_problems() const;
    void apply(const std::vector<std::string>& statements) { sink_->apply(statements, patience_); }

    /// A transfer, as yet with no sink, for each table that can be read exactly. The others add to the plan's problems.
    std::vector<Transfer> open_sources(Selection how = {});
    /// Checks everything, creates the tables and loads the checkpoint. The result lives as long as this.
    Stage& prepare_copy();
    /// Likewise, but the tables must exist. It may follow a copy.
    Stage& prepare_verify();

    /// One partition of the job's only table, as both sides have it.
    Inspection inspect(const std::string& key);

private:
    void require_tables();
    const JobFolder& folder();
    PassSettings pass_settings() const;
    Purpose with_skew(Purpose purpose) const;

    const JobOptions options_;
    const Patience& patience_;
    cql::ClusterConfig source_cluster_;
    cql::ClusterConfig target_cluster_;
    std::unique_ptr<Source> source_;
    std::unique_ptr<Sink> sink_;
    Mapping mapping_;
    SchemaPlan plan_;
    std::unique_ptr<ReadBack> read_back_;
    std::optional<JobFolder> folder_;
    std::optional<Stage> copy_;
    std::optional<Stage> verify_;
};

}  // namespace cqlferry
