// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/ledger/statement.hpp"

#include "common/decide/charges.hpp"
#include "common/ledger/ledger.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

// The date on which a budget runs out follows from its use in this time.
constexpr std::chrono::days trend_length{30};
constexpr std::size_t most_points = 120;

struct TooManyLines {};

/// One currency of the account's own budget.
class BudgetUsage {
  public:
    BudgetUsage(const Policy& policy, const Totals& totals, const Fund& fund, Instant now)
        : grants_(*declared_for(policy, fund).in(fund.currency)), now_(now) {
        standing_ = standing_at(now, grants_, {}, totals.usage(policy, fund).spent);
        if (const Opening* opening = opening_of(policy, totals.openings, fund)) opening_ = *opening;
        if (opening_.amount > 0 && opening_.at >= since())
            by_minute_[opening_.at] = opening_.amount;
    }

    Instant since() const { return standing_.since.value_or(Instant()); }
    bool is_over() const { return standing_.ended && standing_.granted == 0; }
    const Opening& opening() const { return opening_; }

    void add(const SettledRun& settled, double amount) {
        const Instant start = std::max(since(), opening_.at);
        const Instant trend_start = std::max(opening_.at, now_ - trend_length);
        if (const double recent = settled.share_between(trend_start, Instant::max()); recent > 0) {
            recent_ += amount * recent;
            first_recent_use_ =
                std::min(first_recent_use_, std::max(trend_start, settled.run.start));
        }
        const double share = settled.share_between(start, Instant::max());
        if (share == 0) return;
        first_use_ = std::min(first_use_, std::max(start, settled.run.start));
        by_minute_[std::min<Instant>(std::chrono::ceil<std::chrono::minutes>(settled.end), now_)] +=
            amount * share;
        if (by_minute_.size() > most_points * most_points) by_minute_ = thinned();
    }

    Json to_json(Instant from, Instant until) const {
        Json grants = Json::array();
        const auto add_grant = [&](Instant start, std::optional<Instant> end, double amount,
                                   const std::string& note) {
            if (start >= until || (end && *end <= from)) return;
            grants.push(
                Json::object({{"from", start == Instant() ? Json() : Json(unix_seconds(start))},
                              {"until", seconds_or_null(end)},
                              {"amount", amount},
                              {"note", note}}));
        };
        for (const auto& part : grants_.parts)
            add_grant(part.from, part.until, part.amount, part.note);
        for (const auto& deposit : grants_.deposits)
            add_grant(deposit.date, {}, deposit.amount, deposit.note);
        std::vector<Spending> course{{standing_.since.value_or(
            std::min({first_use_, now_, opening_.amount > 0 ? opening_.at : now_}))}};
        for (const auto& [at, amount] : thinned())
            course.push_back({at, course.back().amount + amount});
        return Json::object({{"granted", standing_.granted},
                             {"used", standing_.used},
                             {"left", standing_.left()},
                             {"period_start", seconds_or_null(standing_.since)},
                             {"period_end", seconds_or_null(standing_.ends)},
                             {"ended", seconds_or_null(standing_.ended)},
                             {"runs_out", seconds_or_null(runs_out())},
                             {"grants", grants},
                             {"course", spending_to_json(course)}});
    }

  private:
    std::map<Instant, double> thinned() const {
        if (by_minute_.size() <= most_points) return by_minute_;
        const Instant last = by_minute_.rbegin()->first;
        const auto step =
            (last - by_minute_.begin()->first) / static_cast<std::int64_t>(most_points) +
            std::chrono::seconds(1);
        std::map<Instant, double> fewer;
        for (const auto& [at, amount] : by_minute_)
            fewer[last - (last - at) / step * step] += amount;
        return fewer;
    }

    std::optional<Instant> runs_out() const {
        if (recent_ <= 0 || standing_.left() <= 0) return std::nullopt;
        const Instant start = std::max({std::min(standing_.since.value_or(now_), first_recent_use_),
                                        opening_.at, now_ - trend_length});
        // A first hour's use says little of a day's.
        const auto length = std::max<std::chrono::seconds>(now_ - start, std::chrono::days(1));
        const double seconds = standing_.left() / recent_ * static_cast<double>(length.count());
        constexpr double century = 100 * 365.25 * 86400;
        const Instant date = now_ + std::chrono::seconds(std::llround(std::min(seconds, century)));
        return seconds < century && date < standing_.ends.value_or(Instant::max())
                   ? std::optional(date)
                   : std::nullopt;
    }

    const Grants& grants_;
    Instant now_;
    Standing standing_;
    Opening opening_;
    Instant first_use_ = Instant::max();
    std::map<Instant, double> by_minute_;
    Instant first_recent_use_ = Instant::max();
    double recent_ = 0;
};

class StatementMaker {
  public:
    StatementMaker(const Policy& policy, const Totals& totals, const StatementRequest& request,
                   const StatementScope& scope, Instant now)
        : policy_(policy),
          zone_(policy.settings.timezone),
          request_(request),
          scope_(scope),
          now_(now) {
        const Account* own = policy.index->account(request.account);
        const Account* payer = own;
        while (payer != nullptr && !payer->budget) payer = policy.index->account(payer->parent);
        currencies_ =
            payer != nullptr ? names_of(payer->budget->currencies) : currencies_of(policy);
        if (payer == nullptr) return;
        period_start_ = Instant::max();
        for (const auto& currency : currencies_) {
            BudgetUsage usage(policy, totals, {Fund::Kind::budget, payer->name, currency}, now);
            period_start_ = std::min(period_start_, usage.is_over() ? Instant() : usage.since());
            if (payer == own) usage_.emplace(currency, std::move(usage));
        }
    }

    Result<> choose_times() {
        const auto parse = [&](const char* option, const std::string& text, Instant otherwise) {
            if (text.empty()) return Result<Instant>(otherwise);
            return zone_.parse(text).map_error(
                [&](const auto& why) { return fmt::format("{}: {}", option, printable(why)); });
        };
        const auto from =
            parse("--from", request_.from, request_.until.empty() ? period_start_ : Instant());
        const auto until = parse("--until", request_.until, Instant::max());
        if (!from || !until) return tl::make_unexpected(!from ? from.error() : until.error());
        if (*until <= *from) return failure("--until must come after --from");
        std::tie(from_, until_) = std::pair(*from, *until);
        return {};
    }

    void read(Ledger& ledger) {
        const auto is_under_account = [&](const Names& lineage) {
            return std::ranges::any_of(lineage, [&](const auto& name) {
                return policy_.index->current_name(name) == request_.account;
            });
        };
        ledger.for_each_run(
            is_under_account,
            usage_.empty() ? from_ : std::min({from_, period_start_, now_ - trend_length}),
            [&](const SettledRun& settled) { add(settled); });
    }

    Json to_json() const {
        Json lines = Json::array();
        Cost total;
        for (const auto& [key, line] : lines_) {
            Json json = line.label;
            lines.push(json.set("runs", line.runs).set("cost", cost_to_json(line.cost)));
            for (const auto& [currency, amount] : line.cost) total[currency] += amount;
        }
        Cost opening;
        Json budget = Json::object();
        for (const auto& [currency, course] : usage_) {
            budget.set(currency, course.to_json(from_, until_));
            const auto& [at, amount, lost] = course.opening();
            if (amount > 0 && scope_.user.empty() && from_ <= at && at < until_)
                total[currency] += opening[currency] = amount;
        }
        return Json::object(
            {{"account", request_.account},
             {"user", scope_.user.empty() ? Json() : scope_.user},
             {"from", from_ == Instant() ? Json() : Json(unix_seconds(from_))},
             {"until", until_ == Instant::max() ? Json() : Json(unix_seconds(until_))},
             {"made", unix_seconds(now_)},
             {"timezone", zone_.name()},
             {"by", request_.by},
             {"currencies", currencies_},
             {"opening", opening.empty() ? Json() : cost_to_json(opening)},
             {"lines", lines},
             {"total", cost_to_json(total)},
             {"budget", budget}});
    }

  private:
    struct Line {
        Json label;
        Count runs = 0;
        Cost cost;
    };

    Json cost_to_json(Cost cost) const {
        Json json = Json::object();
        for (const auto& currency : currencies_) json.set(currency, cost[currency]);
        return json;
    }

    void add(const SettledRun& settled) {
        for (const auto& [currency, amount] : settled.cost) {
            if (const auto course = usage_.find(currency); course != usage_.end())
                course->second.add(settled, amount);
        }
        const Run& run = settled.run;
        if (!scope_.user.empty() && run.user != scope_.user) return;
        if (request_.by == "user")
            return charge(run.user, settled, from_, until_, [&] {
                return Json::object({{"user", run.user}});
            });
        if (request_.by == "job") {
            const auto key = fmt::format("{:012} {:>24}", unix_seconds(run.start), settled.label);
            return charge(key, settled, from_, until_, [&] { return job_label(settled); });
        }
        using namespace std::chrono;
        for (Instant start = std::max(run.start, from_); start < std::min(settled.end, until_);) {
            const year_month_day day(floor<days>(zone_.wall_clock(start)));
            const Instant next =
                zone_.instant_at(local_days((day.year() / day.month() + months(1)) / 1));
            const auto month = fmt::format("{:04}-{:02}", static_cast<int>(day.year()),
                                           static_cast<unsigned>(day.month()));
            charge(month, settled, start, std::min(next, until_), [&] {
                return Json::object({{"month", month}});
            });
            start = next;
        }
    }

    static Json job_label(const SettledRun& settled) {
        const Run& run = settled.run;
        return Json::object({{"job", settled.label},
                             {"name", settled.name},
                             {"user", run.user},
                             {"account", run.account},
                             {"partition", run.partition},
                             {"qos", run.qos},
                             {"state", run.state},
                             {"start", unix_seconds(run.start)},
                             {"end", unix_seconds(settled.end)},
                             {"seconds", settled.seconds},
                             {"nodes", run.nodes},
                             {"cores", run.total.cores},
                             {"gpus", gpu_count(run.total.gres)}});
    }

    template <class Label>
    void charge(const std::string& key, const SettledRun& settled, Instant from, Instant until,
                const Label& label) {
        Cost cost;
        for (const auto& currency : currencies_) {
            const auto course = usage_.find(currency);
            const double share = settled.share_between(
                course != usage_.end() ? std::max(from, course->second.opening().at) : from, until);
            if (share > 0)
                cost[currency] =
                    settled.cost.contains(currency) ? settled.cost.at(currency) * share : 0;
        }
        if (cost.empty()) return;
        Line& line = lines_[key];
        if (lines_.size() > scope_.most_lines) throw TooManyLines();
        if (line.runs++ == 0) line.label = label();
        for (const auto& [currency, amount] : cost) line.cost[currency] += amount;
    }

    const Policy& policy_;
    const TimeZone& zone_;
    const StatementRequest& request_;
    const StatementScope& scope_;
    Instant now_;
    Names currencies_;
    std::map<std::string, BudgetUsage> usage_;
    Instant period_start_;
    Instant from_;
    Instant until_;
    std::map<std::string, Line> lines_;
};

}  // namespace

Result<Json> make_statement(const Policy& policy, const std::string& ledger_path,
                            const Totals& totals, const StatementRequest& request,
                            const StatementScope& scope, Instant now) {
    if (!contains(statement_groupings, request.by))
        return failure("--by takes {}, not '{}'", join(statement_groupings, " or "),
                       printable(request.by));
    StatementMaker maker(policy, totals, request, scope, now);
    if (const auto chosen = maker.choose_times(); !chosen)
        return tl::make_unexpected(chosen.error());
    try {
        Ledger ledger(ledger_path, sql::Connection::Access::read);
        maker.read(ledger);
    } catch (const sql::Error& error) {
        return failure(
            "the ledger {} cannot be read: {}; an administrator can see why with 'slurmgate "
            "settle'",
            ledger_path, error.what());
    } catch (const TooManyLines&) {
        return failure(
            "the statement is over the limit of {} lines; choose a shorter time with --from and "
            "--until",
            scope.most_lines);
    }
    return maker.to_json().set("settlement", settlement_to_json(totals.settlement, now));
}

}  // namespace slurmgate
