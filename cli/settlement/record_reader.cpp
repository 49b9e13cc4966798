// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settlement/record_reader.hpp"

#include <thread>

#include "cli/slurm/messages.hpp"
#include "common/decide/charges.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

using namespace std::chrono_literals;

// For slurmdbd's CommitDelay, and for clocks that differ.
constexpr auto overlap = 5min;
// Once a day the records of this time are read again, in case somebody has corrected them.
constexpr std::chrono::days daily_span{7};
constexpr std::int64_t records_at_once = 8'000;
// No Slurm has older records: 2003.
constexpr Instant first_records{std::chrono::days(12'053)};

/// How many messages slurmctld has yet to get to slurmdbd.
Result<std::uint32_t> unsent_records() {
    stats_info_request_msg_t request{STAT_COMMAND_GET};
    const auto answer = load_message(slurm_free_stats_response_msg, [&](auto** place) {
        return slurm_get_statistics(place, &request);
    });
    if (!answer)
        return failure("cannot ask slurmctld what it has sent to slurmdbd: {}", answer.error());
    return (*answer)->dbd_agent_queue_size;
}

// Once the queue is empty, slurmdbd has all that happened before.
Result<> wait_for_records() {
    constexpr int most_tries = 40;
    auto unsent = unsent_records();
    for (int tries = 1; unsent && *unsent > 0 && tries < most_tries; ++tries) {
        std::this_thread::sleep_for(50ms);
        unsent = unsent_records();
    }
    if (unsent && *unsent > 0)
        return failure("slurmctld has {} that slurmdbd has not taken yet",
                       counted(*unsent, "record"));
    return unsent.map([](std::uint32_t) {});
}

std::set<Instant> suspensions_in(const job_info_msg_t& jobs) {
    std::set<Instant> all;
    for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
        if ((info.job_state & JOB_STATE_BASE) == JOB_SUSPENDED)
            all.insert(instant_of(info.suspend_time));
    }
    return all;
}

}  // namespace

void RunCompleter::complete(SettledRun& settled) {
    const auto [known, is_new] = lineages_.try_emplace(settled.run.account);
    if (is_new) known->second = lineage(policy_, settled.run.account, facts_);
    settled.lineage = known->second;
    if (!settled.lineage.empty()) settled.run.account = settled.lineage.front();
}

RecordReader::RecordReader(const SlurmConf& conf, Ledger& ledger, Accountant& accountant,
                           RunCompleter& completer, const Layout* layout)
    : conf_(conf),
      ledger_(ledger),
      accountant_(accountant),
      completer_(completer),
      layout_(layout),
      until_(instant_in(ledger.note("until"))) {
    for (const auto& at : ledger.note("suspensions").items()) suspensions_.insert(instant_in(at));
}

Result<> RecordReader::catch_up(bool from_start, const slurm_conf_t& configuration) {
    auto database = Database::connect(conf_);
    if (!database) return tl::make_unexpected(database.error());
    database_ = std::move(*database);
    constexpr int most_rounds = 4;
    for (int round = 0; round < most_rounds; ++round) {
        if (auto read = read_news(from_start && round == 0, configuration.next_job_id); !read)
            return read;
        if (current_instant() - until_ <= min_job_age(configuration) / 2) break;
    }
    return {};
}

Result<> RecordReader::read_news(bool from_start, std::uint32_t next_job_id) {
    const Instant now = current_instant();
    std::set<Instant> lasting;
    if (!suspensions_.empty()) lasting = suspensions_in(*needed_as_fact("the queue", load_jobs()));
    auto done = wait_for_records();
    if (!done) return done;
    const bool is_whole = from_start || until_ == Instant();
    const bool is_daily =
        is_whole || now - instant_in(ledger_.note("daily")) >= std::chrono::days(1);
    if (is_daily && !is_whole) ledger_.check_integrity();
    done = is_whole ? read_all(now + overlap, next_job_id)
                    : read_back(std::min(until_, now) - (is_daily ? daily_span : overlap),
                                now + overlap);
    for (const Instant at : suspensions_) {
        if (done && !lasting.contains(at)) done = read_window(at, at + 1s).map([](std::size_t) {});
    }
    finish_entering();
    if (done && is_daily)
        done =
            database_.value().unended_jobs(now - overlap).map([&](std::set<std::uint32_t>&& ids) {
                unended_ = std::move(ids);
            });
    if (!done) return done;
    suspensions_ = std::move(lasting);
    until_ = now;
    ledger_.transaction([&] {
        ledger_.store_note("until", unix_seconds(now));
        if (is_daily) ledger_.store_note("daily", unix_seconds(now));
    });
    return {};
}

// A young cluster is spared the dozens of queries that it takes to reach back through the years.
Result<> RecordReader::read_all(Instant last, std::uint32_t next_job_id) {
    // The ids may have wrapped around, or begun anew after a loss of the controller's state.
    std::vector<std::uint32_t> samples;
    for (std::uint32_t id = records_at_once; id < MAX_JOB_ID; id += id / 2) samples.push_back(id);
    const auto is_old =
        next_job_id > records_at_once ? true : database_.value().has_any_of(samples);
    if (!is_old) return tl::make_unexpected(is_old.error());
    return *is_old ? read_back(first_records, last)
                   : read_window(first_records, last).map([](std::size_t) {});
}

// slurmdbd answers with all records of a time at once, and cannot say where they begin. So this
// goes backwards, in steps that suit the records just read, and that grow only slowly through a
// gap.
Result<> RecordReader::read_back(Instant first, Instant last) {
    constexpr int gap_per_step = 8;
    std::chrono::seconds step = 15min;
    for (Instant last_found = last; last >= first;) {
        const Instant start = std::max(last - step, first);
        const auto found = read_window(start, last);
        if (!found) return tl::make_unexpected(found.error());
        if (*found > 0) last_found = start;
        const auto suiting =
            step * records_at_once /
            std::max<std::int64_t>(static_cast<std::int64_t>(*found), records_at_once / 2);
        step = std::clamp<std::chrono::seconds>(
            suiting, 1s, std::max<std::chrono::seconds>(24h, (last_found - start) / gap_per_step));
        last = start - 1s;
    }
    return {};
}

// The runs are entered while the next ones are read.
Result<std::size_t> RecordReader::read_window(Instant first, Instant last) {
    auto runs = database_.value().ended_runs(first, last, layout_);
    if (!runs) return tl::make_unexpected(runs.error());
    const std::size_t found = runs->size();
    if (found == 0) return found;
    finish_entering();
    entering_ = std::async(std::launch::async, [this, batch = *std::move(runs)]() mutable {
        for (auto& run : batch) completer_.complete(run);
        return accountant_.enter(std::move(batch), Accountant::Source::database);
    });
    return found;
}

void RecordReader::finish_entering() {
    if (entering_.valid()) entered_ += entering_.get();
}

void RecordReader::note_jobs(const job_info_msg_t& jobs, Messages& problems) {
    suspensions_.merge(suspensions_in(jobs));
    Json list = Json::array();
    for (const Instant at : suspensions_) list.push(unix_seconds(at));
    if (list.compact() != ledger_.note("suspensions").compact())
        ledger_.store_note("suspensions", list);
    for (const auto& info : std::span(jobs.job_array, jobs.record_count))
        unended_.erase(info.job_id);
    if (unended_.empty()) return;
    Names ids;
    for (const auto id : unended_) ids.push_back(std::to_string(id));
    problems.push_back(fmt::format(
        "slurmdbd has no end for {} that slurmctld has forgotten, so {} not charged: {}; see "
        "'sacctmgr show runawayjobs'",
        counted(ids.size(), "job"), ids.size() == 1 ? "it is" : "they are", first_few(ids)));
}

}  // namespace slurmgate
