// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settlement/pass.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <future>
#include <thread>

#include "bridge/facts/runs.hpp"
#include "cli/settlement/record_reader.hpp"
#include "cli/settlement/slurm_counters.hpp"
#include "cli/settlement/unrecorded_runs.hpp"
#include "cli/settlement/user_names.hpp"
#include "cli/slurm/live_facts.hpp"
#include "cli/slurm/messages.hpp"
#include "cli/slurm/plugin_status.hpp"
#include "common/base/files.hpp"
#include "common/base/state_files.hpp"
#include "common/ledger/admitted.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

using Access = sql::Connection::Access;

// A first reading takes minutes, and so does one from a slurmdbd that hangs.
constexpr std::chrono::seconds longest_unguarded{10};

/// Whether the plugin has taken the totals. One that does not answer, or is older, never will.
bool wait_for_plugin_to_load(const Totals& totals) {
    constexpr std::chrono::milliseconds pause(40);
    constexpr int most_tries = 75;
    for (int tries = 0; tries < most_tries; ++tries, std::this_thread::sleep_for(pause)) {
        const auto status = ask_for_status();
        if (!status || status->totals_serial == totals.serial) return status.has_value();
    }
    return false;
}

class Pass {
  public:
    Pass(const Policy& policy, const SlurmConf& conf, const PassOptions& options, Facts& facts)
        : policy_(policy),
          conf_(conf),
          options_(options),
          facts_(facts),
          directory_(conf),
          configuration_(needed_as_fact("the configuration", load_configuration())),
          counters_(policy, *configuration_),
          completer_(policy, facts) {}

    Result<PassReport> run() && {
        const StateDirectory::AsOwner owner(directory_);
        const std::string lock_path = directory_.file("slurmgate_settle.lock");
        const Descriptor lock(
            open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
        if (!lock || flock(lock.get(), LOCK_EX) != 0)
            return failure("cannot lock {}: {}", lock_path, error_text(errno));
        if (auto read = directory_.totals()) {
            totals_ = std::move(*read);
        } else {
            report_.notes.push_back(read.error() + "; it is made anew from the ledger");
        }
        auto reading = std::async(std::launch::async, [this] { return try_ledger(); });
        GuardOutcome meanwhile;
        while (reading.wait_for(longest_unguarded) == std::future_status::timeout)
            guard_by_last_totals(meanwhile);
        const std::string problem = reading.get();
        report(std::move(meanwhile));
        if (!totals_) return failure("{}", problem);
        guard();
        totals_->settlement.problem = problem.empty() ? price_fault_ : problem;
        report_.settlement = totals_->settlement;
        totals_->serial =
            std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now())
                .time_since_epoch()
                .count();
        if (auto written = directory_.write(state_files::totals, totals_->to_text()); !written)
            return tl::make_unexpected(written.error());
        // Until the plugin has them, Slurm's own limit is all that guards a budget.
        const bool is_loaded = wait_for_plugin_to_load(*totals_);
        if (const auto done = problem.empty() ? counters_.set_limits(conf_, totals_->openings,
                                                                     is_loaded, report_.notes)
                                              : Result<>();
            !done)
            report_.problems.push_back(done.error());
        return std::move(report_);
    }

  private:
    std::string ledger_path() const { return directory_.file(state_files::ledger); }

    /// Gives why the ledger is not up to date, or "".
    std::string try_ledger() {
        // Totals show that there has been a ledger.
        const bool is_first = !directory_.has(state_files::totals);
        if (!options_.rebuilds && !is_first && !directory_.has(state_files::ledger))
            return fmt::format(
                "the ledger {} is missing; restore it from a backup, or run 'slurmgate settle "
                "--rebuild'",
                ledger_path());
        try {
            if (options_.rebuilds) set_aside_if_damaged();
            // SQLite would let everybody read it.
            if (!directory_.has(state_files::ledger)) {
                if (const auto made = directory_.write(state_files::ledger, ""); !made)
                    return made.error();
            }
            Ledger ledger(ledger_path(),
                          options_.rebuilds || is_first ? Access::create : Access::write);
            return update(ledger);
        } catch (const sql::Error& error) {
            if (!error.is_damage)
                return fmt::format("the ledger {} cannot be used: {}", ledger_path(), error.what());
            return fmt::format(
                "the ledger {} is damaged ({}); restore it from a backup, or run 'slurmgate settle "
                "--rebuild'",
                ledger_path(), error.what());
        }
    }

    void set_aside_if_damaged() {
        if (!directory_.has(state_files::ledger)) return;
        try {
            Ledger(ledger_path(), Access::write).check_integrity();
        } catch (const sql::Error& error) {
            if (!error.is_damage) throw;
            const auto aside =
                fmt::format("{}.damaged-{}", ledger_path(), unix_seconds(current_instant()));
            std::filesystem::rename(ledger_path(), aside);
            std::filesystem::remove(ledger_path() + "-journal");
            report_.notes.push_back(
                fmt::format("the damaged ledger ({}) is now {}", error.what(), aside));
        }
    }

    std::string update(Ledger& ledger) {
        const Openings stored = ledger.openings();
        Openings openings = stored;
        // A ledger that was lost or restored lacks some.
        if (totals_) openings.insert(totals_->openings.begin(), totals_->openings.end());
        counters_.open(openings, current_instant(), report_.notes);
        if (openings != stored) ledger.transaction([&] { ledger.store_openings(openings); });
        Accountant accountant(policy_, ledger, openings, options_.rebuilds);
        RecordReader reader(conf_, ledger, accountant, completer_, facts_.layout());
        Result<> read = reader.catch_up(options_.rebuilds, *configuration_);
        if (options_.reprices_from) report_.repriced = accountant.reprice(*options_.reprices_from);

        const Instant listed = list_jobs();
        std::vector<SettledRun> ended;
        std::vector<SettledRun> running;
        std::set<RunKey> keys;
        UserNames names;
        // Only slurmdbd knows a job's runs before a requeue or a resize.
        bool lacks_earlier_runs = false;
        const auto completed = [&](SettledRun run, uid_t owner) {
            run.run.user = names.of(owner);
            completer_.complete(run);
            return run;
        };
        UnrecordedRuns unrecorded(ledger);
        for (const auto& info : std::span(jobs_->job_array, jobs_->record_count)) {
            if (auto earlier = unrecorded.ended_before(info, facts_.layout()))
                ended.push_back(completed(*std::move(earlier), info.user_id));
            if (bridge::is_pending(info)) continue;
            SettledRun run =
                completed(bridge::run_so_far(info, facts_.layout(), listed), info.user_id);
            if (bridge::has_ended(info)) {
                keys.insert(run.key);
                lacks_earlier_runs |= (info.restart_cnt > 0 || info.resize_time > 0) &&
                                      run.key.second >= reader.until();
            }
            (bridge::has_ended(info) ? ended : running).push_back(std::move(run));
        }
        // slurmdbd may be down until after the controller has forgotten these.
        report_.settled =
            reader.entered() + accountant.enter(std::move(ended), Accountant::Source::controller);
        unrecorded.remember(*jobs_, listed);
        reader.note_jobs(*jobs_, report_.problems);
        price_fault_ = accountant.price_fault();

        const Instant known_until = std::max(reader.until(), totals_ ? totals_->listed : Instant());
        const bool has_gap =
            reader.until() == Instant() || listed - known_until > min_job_age(*configuration_);
        // The last totals then stay, by which each forgotten job counts with its whole quote.
        if (!read && (has_gap || lacks_earlier_runs)) return read.error();
        const Openings opened = openings;
        if (read) counters_.find_losses(accountant, running, listed, openings, report_.notes);
        if (openings != opened) ledger.transaction([&] { ledger.store_openings(openings); });
        fresh_basis_ =
            GuardBasis{.is_fresh = true,
                       .is_exact = read.has_value(),
                       .unchecked_since = totals_ ? totals_->settlement.until : Instant()};
        totals_ = Totals{.settlement = {reader.until()},
                         .listed = has_gap ? known_until : listed,
                         .funds = accountant.totals(std::move(running), listed),
                         .openings = std::move(openings),
                         .settled = std::move(keys)};
        return read ? "" : read.error();
    }

    Instant list_jobs() {
        const Instant now = current_instant();
        jobs_ = needed_as_fact("the queue", load_jobs(SHOW_ALL | SHOW_LOCAL));
        return now;
    }

    void report(GuardOutcome outcome) {
        std::ranges::move(outcome.actions, std::back_inserter(report_.actions));
        std::ranges::move(outcome.problems, std::back_inserter(report_.problems));
    }

    // As in the plugin, each job that Slurm may have forgotten counts with its whole quote.
    GuardBasis stale_basis(const Totals& totals) const {
        if (current_instant() - totals.listed <= min_job_age(*configuration_)) return {};
        const auto admitted =
            Admitted::from_json(directory_.read(state_files::admitted, Totals::max_bytes)
                                    .and_then(Json::parse)
                                    .value_or(Json()));
        Charges held = admitted.until >= totals.listed ? admitted.charges : Charges();
        for (const auto& [fund, total] : totals.funds) held[fund] += total.held;
        return {.least_held = std::move(held)};
    }

    void guard() {
        if (!jobs_) list_jobs();
        GuardOutcome outcome;
        guard_queue(policy_, *totals_, fresh_basis_ ? *fresh_basis_ : stale_basis(*totals_), *jobs_,
                    facts_, outcome);
        if (fresh_basis_) {
            for (const auto& [fund, amount] : outcome.held) totals_->funds[fund].held = amount;
        }
        if (price_fault_.empty()) price_fault_ = outcome.price_fault;
        report(std::move(outcome));
    }

    // Runs beside the reading, so it shares nothing with that. The guard at the end reports what
    // keeps this one from running.
    void guard_by_last_totals(GuardOutcome& outcome) const {
        const auto totals = directory_.totals().value_or(std::nullopt);
        const auto jobs = load_jobs(SHOW_ALL | SHOW_LOCAL);
        const auto facts = live_facts(root_name, Names());
        try {
            if (totals && jobs && facts)
                guard_queue(policy_, *totals, stale_basis(*totals), **jobs, **facts, outcome);
        } catch (const FactUnavailable&) {
            return;
        }
    }

    const Policy& policy_;
    const SlurmConf& conf_;
    const PassOptions& options_;
    Facts& facts_;
    StateDirectory directory_;
    bridge::Owned<slurm_conf_t> configuration_;
    SlurmCounters counters_;
    RunCompleter completer_;
    bridge::Owned<job_info_msg_t> jobs_{nullptr, bridge::free_jobs};
    /// The last ones, until the ledger gives newer.
    std::optional<Totals> totals_;
    /// Once it has.
    std::optional<GuardBasis> fresh_basis_;
    std::string price_fault_;
    PassReport report_;
};

}  // namespace

bool needs_settlement(const Policy& policy, const StateDirectory& directory) {
    return policy.index->has_funds() || policy.prices || directory.has(state_files::totals);
}

Result<PassReport> run_pass(const Policy& policy, const SlurmConf& conf,
                            const PassOptions& options) {
    if (!conf.uses_slurmdbd()) return failure("{}", needs_slurmdbd);
    try {
        return live_facts(root_name, Names()).and_then([&](const std::unique_ptr<Facts>& facts) {
            return Pass(policy, conf, options, *facts).run();
        });
    } catch (const std::runtime_error& error) {
        return tl::make_unexpected(error.what());
    }
}

}  // namespace slurmgate
