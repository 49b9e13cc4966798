// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "common/ledger/sqlite.hpp"
#include "common/ledger/totals.hpp"
#include "common/policy/prices.hpp"

namespace slurmgate {

/// A run that has ended, with what it was charged.
struct SettledRun {
    RunKey key;
    /// As squeue shows it: `17`, `17_3` or `17+1`.
    std::string label;
    std::string name;
    Run run;
    Instant end;
    /// Without the time for which it was suspended.
    std::int64_t seconds = 0;
    /// Its account and those above, as they were when it was settled.
    Names lineage;
    /// Without the currencies in which it was free.
    Cost cost;
    /// Its record cannot be right, so it replaces no other. This is not stored.
    bool is_doubtful = false;

    /// The share of it that lies in that time.
    double share_between(Instant from, Instant until) const;
};

/// A fund's sums, with the terms under which they were made.
struct StoredSums {
    std::string terms;
    std::vector<Spending> spent;
};

/// The ledger's file. Every function throws `sql::Error`.
class Ledger {
  public:
    static constexpr int schema_version = 1;

    Ledger(const std::string& path, sql::Connection::Access access);

    /// Reads the whole file.
    void check_integrity();
    /// All of `work`'s changes are stored, or none.
    void transaction(const std::function<void()>& work);

    std::optional<SettledRun> find(const RunKey& key);
    /// The run that went before this one, if a resize parted them.
    std::optional<SettledRun> find_resized(const RunKey& next);
    void store(const SettledRun& settled);
    /// Those that end after `from`, of the lineages that are `wanted`. It may not store any.
    void for_each_run(const std::function<bool(const Names&)>& wanted, Instant from,
                      const std::function<void(const SettledRun&)>& visit);

    std::unordered_map<Fund, StoredSums> sums();
    /// Null removes them.
    void store_sums(const Fund& fund, const StoredSums* sums);
    Openings openings();
    void store_openings(const Openings& openings);

    /// What one pass tells the next; null if it has not.
    Json note(const std::string& name);
    void store_note(const std::string& name, const Json& value);

  private:
    SettledRun read_run(sql::Rows& row) const;

    sql::Connection connection_;
    std::map<std::int64_t, Names> lineages_;
    std::map<Names, std::int64_t> lineage_ids_;
};

}  // namespace slurmgate
