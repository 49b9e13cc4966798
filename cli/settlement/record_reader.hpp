// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <future>

#include "cli/accounting/database.hpp"
#include "common/ledger/accountant.hpp"

namespace slurmgate {

/// How long the controller remembers a job that has ended.
inline std::chrono::seconds min_job_age(const slurm_conf_t& configuration) {
    return configuration.min_job_age > 0 ? std::chrono::seconds(configuration.min_job_age)
                                         : std::chrono::seconds::max();
}

/// Gives a run what Slurm's records do not say.
class RunCompleter {
  public:
    RunCompleter(const Policy& policy, Facts& facts) : policy_(policy), facts_(facts) {}

    void complete(SettledRun& settled);

  private:
    const Policy& policy_;
    Facts& facts_;
    std::unordered_map<std::string, Names> lineages_;
};

/// Enters slurmdbd's records into the ledger, and remembers there how far it has got.
class RecordReader {
  public:
    /// The arguments must outlive this object.
    RecordReader(const SlurmConf& conf, Ledger& ledger, Accountant& accountant,
                 RunCompleter& completer, const Layout* layout);

    /// Reads what is new, or all. After a success, less than MinJobAge is left to read, unless
    /// jobs end faster than they are read.
    Result<> catch_up(bool from_start, const slurm_conf_t& configuration);
    /// Compares the controller's jobs with the records, and notes what the next pass must look for.
    void note_jobs(const job_info_msg_t& jobs, Messages& problems);

    /// Every run that ended before this is in the ledger.
    Instant until() const { return until_; }
    std::size_t entered() const { return entered_; }

  private:
    Result<> read_news(bool from_start, std::uint32_t next_job_id);
    Result<> read_all(Instant last, std::uint32_t next_job_id);
    Result<> read_back(Instant first, Instant last);
    Result<std::size_t> read_window(Instant first, Instant last);
    void finish_entering();

    const SlurmConf& conf_;
    Ledger& ledger_;
    Accountant& accountant_;
    RunCompleter& completer_;
    const Layout* layout_;
    std::optional<Database> database_;
    Instant until_;
    /// When jobs were suspended. If such a job is requeued, Slurm dates its end back to then.
    std::set<Instant> suspensions_;
    /// The jobs without an end in the database, after the daily reading.
    std::set<std::uint32_t> unended_;
    std::size_t entered_ = 0;
    /// Has the ledger to itself until it is finished.
    std::future<std::size_t> entering_;
};

}  // namespace slurmgate
