// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "cli/accounting/codec.hpp"
#include "cli/accounting/state.hpp"
#include "cli/slurm/slurm_conf.hpp"
#include "common/job/facts.hpp"
#include "common/ledger/ledger.hpp"

namespace slurmgate {

/// The database at one moment, as far as it concerns this cluster.
struct DatabaseContents {
    /// If false, `records` holds the root account and user that registering the cluster will
    /// create.
    bool has_cluster = false;
    Records records;

    Numbering numbering;
    std::map<RecordId, std::string> association_ids;
    /// These are shared between clusters, so they may exist without an association in ours.
    std::set<std::string> accounts;
    std::set<std::string> users;
    /// The users who have an AdminLevel, and those who coordinate an account.
    std::set<std::string> administrators;
    std::set<std::string> coordinators;
    Names other_clusters;
    /// Those of them whose controller is registered.
    Names running_clusters;
};

/// A connection to slurmdbd. No transaction stays open between calls.
class Database {
  public:
    static Result<Database> connect(const SlurmConf& conf);

    const std::string& cluster() const { return cluster_; }
    /// PreserveCaseUser in slurmdbd.conf.
    bool keeps_user_case() const { return keeps_user_case_; }

    /// Coordinators take slurmdbd a query for each user.
    Result<DatabaseContents> read(bool with_coordinators = false);
    /// The QOS and accounts that the associations of these clusters name, each with those clusters.
    Result<std::map<RecordId, Names>> records_used_by(const Names& clusters,
                                                      const Numbering& numbering);
    /// QOS alone: any user may read them, and it is quick.
    Result<Names> qos_names();

    /// The runs that ended from `first` to `last`, both included. They have no lineage or cost.
    Result<std::vector<SettledRun>> ended_runs(Instant first, Instant last, const Layout* layout);
    /// Whether any of these jobs has a record.
    Result<bool> has_any_of(const std::vector<std::uint32_t>& jobs);
    /// The ids of the jobs that started before `now`, and have no end in the database.
    Result<std::set<std::uint32_t>> unended_jobs(Instant now);

    /// Commits `all` changes in one transaction, or as many as slurmdbd can take in one; see
    /// `next_batch`. Read again afterwards. `announce` is told of each step.
    Result<> commit(const Changes& all, const DatabaseContents& contents,
                    const std::function<void(std::string)>& announce);

  private:
    struct Closer {
        void operator()(void* connection) const { slurmdb_connection_close(&connection); }
    };

    Result<OwnedList> job_records(const Names& states, Instant first, Instant last,
                                  SlurmList jobs = nullptr);
    Result<> read_names();
    Result<> read_qos(DatabaseContents& contents);
    Result<> read_associations(DatabaseContents& contents);
    Result<> read_users(bool with_coordinators, DatabaseContents& contents, Records& of_accounts);
    /// Commits if `steps` succeeded, else rolls back.
    Result<> conclude(const Result<>& steps);

    std::unique_ptr<void, Closer> connection_;
    std::string cluster_;
    bool keeps_user_case_ = false;
    /// By the numbers that jobs' records have, deleted ones too.
    std::map<Count, std::string> qos_names_;
    std::map<Count, std::string> tres_names_;
};

}  // namespace slurmgate
