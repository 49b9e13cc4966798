// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/ledger/ledger.hpp"

namespace slurmgate {
namespace {

// Times are Unix seconds, and memory is in MiB. There is no write-ahead log, which NFS cannot have.
constexpr const char* ledger_tables = R"sql(
CREATE TABLE lineages (id INTEGER PRIMARY KEY, accounts TEXT NOT NULL UNIQUE);
CREATE TABLE runs (
    job INTEGER, submitted INTEGER, label TEXT, name TEXT, partition TEXT, qos TEXT, account TEXT,
    user TEXT, reservation TEXT, state TEXT, nodes INTEGER, cores INTEGER, memory INTEGER, gres TEXT,
    node_share REAL, started INTEGER, ended INTEGER, seconds INTEGER, lineage INTEGER, cost TEXT,
    PRIMARY KEY (job, submitted)) WITHOUT ROWID;
CREATE INDEX runs_by_lineage ON runs (lineage, ended);
CREATE TABLE sums (fund TEXT PRIMARY KEY, terms TEXT, spent TEXT) WITHOUT ROWID;
CREATE TABLE openings (fund TEXT PRIMARY KEY, at INTEGER, amount REAL, lost REAL) WITHOUT ROWID;
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
)sql";

Json stored_json(const std::string& text) {
    auto json = Json::parse(text);
    if (!json) throw sql::Error("an entry is no JSON: " + json.error(), true);
    return *std::move(json);
}

std::int64_t stored(Count count) { return static_cast<std::int64_t>(count); }

}  // namespace

double SettledRun::share_between(Instant from, Instant until) const {
    const auto overlap = std::min(until, end) - std::max(from, run.start);
    if (overlap.count() <= 0) return 0;
    return static_cast<double>(overlap.count()) / static_cast<double>((end - run.start).count());
}

Ledger::Ledger(const std::string& path, sql::Connection::Access access)
    : connection_(path, access) {
    const auto number = [&](const char* statement) {
        auto rows = connection_.query(statement);
        rows.next();
        return rows.integer();
    };
    if (access == sql::Connection::Access::create &&
        number("SELECT count(*) FROM sqlite_master") == 0)
        connection_.script(fmt::format("BEGIN; {} PRAGMA user_version = {}; COMMIT;", ledger_tables,
                                       schema_version));
    // A batch of runs touches a page of the index for each account. In KiB.
    if (access != sql::Connection::Access::read) connection_.script("PRAGMA cache_size = -65536");
    const auto version = number("PRAGMA user_version");
    if (version == 0) throw sql::Error("it holds no ledger", true);
    if (version != schema_version)
        throw sql::Error(fmt::format("it has schema version {}, and this release reads {}", version,
                                     schema_version),
                         false);
    for (auto rows = connection_.query("SELECT id, accounts FROM lineages"); rows.next();) {
        const auto id = rows.integer();
        lineage_ids_[lineages_[id] = split(rows.text())] = id;
    }
}

void Ledger::check_integrity() {
    auto rows = connection_.query("PRAGMA integrity_check(1)");
    rows.next();
    if (const std::string finding = rows.text(); finding != "ok")
        throw sql::Error(join(split(finding, "\n"), " "), true);
}

// After a failure, closing the file rolls the rest back.
void Ledger::transaction(const std::function<void()>& work) {
    connection_.run("BEGIN IMMEDIATE");
    work();
    connection_.run("COMMIT");
}

SettledRun Ledger::read_run(sql::Rows& row) const {
    const auto count = [&] { return static_cast<Count>(row.integer()); };
    SettledRun settled{
        .key = RunKey{static_cast<std::uint32_t>(row.integer()), instant_of(row.integer())},
        .label = row.text(),
        .name = row.text(),
        .run = {.partition = row.text(),
                .qos = row.text(),
                .account = row.text(),
                .user = row.text(),
                .reservation = row.text(),
                .state = row.text(),
                .nodes = count(),
                .total = {count(), Size{count()}, parse_gres(row.text()).value_or(GresList())},
                .node_share = row.real(),
                .start = instant_of(row.integer())},
        .end = instant_of(row.integer()),
        .seconds = row.integer()};
    settled.run.hours = hours_in(settled.seconds);
    if (const auto lineage = lineages_.find(row.integer()); lineage != lineages_.end())
        settled.lineage = lineage->second;
    for (const auto& [currency, amount] : stored_json(row.text()).members())
        settled.cost[currency] = amount.number().value_or(0);
    return settled;
}

std::optional<SettledRun> Ledger::find(const RunKey& key) {
    auto rows = connection_.query("SELECT * FROM runs WHERE job = ? AND submitted = ?",
                                  std::int64_t{key.first}, unix_seconds(key.second));
    return rows.next() ? std::optional(read_run(rows)) : std::nullopt;
}

std::optional<SettledRun> Ledger::find_resized(const RunKey& next) {
    auto rows = connection_.query(
        "SELECT * FROM runs WHERE job = ?1 AND submitted < ?2 AND ended = ?2 AND state = "
        "'RESIZING'",
        std::int64_t{next.first}, unix_seconds(next.second));
    return rows.next() ? std::optional(read_run(rows)) : std::nullopt;
}

void Ledger::store(const SettledRun& settled) {
    const auto [lineage, is_new] = lineage_ids_.try_emplace(
        settled.lineage, lineages_.empty() ? 1 : lineages_.rbegin()->first + 1);
    if (is_new) {
        lineages_[lineage->second] = settled.lineage;
        connection_.run("INSERT INTO lineages VALUES (?, ?)", lineage->second,
                        join(settled.lineage, ","));
    }
    const Run& run = settled.run;
    Names gres;
    for (const auto& one : run.total.gres) gres.push_back(to_text(one));
    Json cost = Json::object();
    for (const auto& [currency, amount] : settled.cost) cost.set(currency, amount);
    connection_.run(
        "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        std::int64_t{settled.key.first}, unix_seconds(settled.key.second), settled.label,
        settled.name, run.partition, run.qos, run.account, run.user, run.reservation, run.state,
        stored(run.nodes), stored(run.total.cores), stored(run.total.memory.mebibytes),
        join(gres, ","), run.node_share, unix_seconds(run.start), unix_seconds(settled.end),
        settled.seconds, lineage->second, cost.compact());
}

void Ledger::for_each_run(const std::function<bool(const Names&)>& wanted, Instant from,
                          const std::function<void(const SettledRun&)>& visit) {
    for (const auto& [id, lineage] : lineages_) {
        if (!wanted(lineage)) continue;
        for (auto rows = connection_.query("SELECT * FROM runs WHERE lineage = ? AND ended > ?", id,
                                           unix_seconds(from));
             rows.next();)
            visit(read_run(rows));
    }
}

std::unordered_map<Fund, StoredSums> Ledger::sums() {
    std::unordered_map<Fund, StoredSums> all;
    for (auto rows = connection_.query("SELECT * FROM sums"); rows.next();) {
        StoredSums& one = all[fund_in(stored_json(rows.text()))];
        one = {rows.text(), spending_in(stored_json(rows.text()))};
    }
    return all;
}

void Ledger::store_sums(const Fund& fund, const StoredSums* sums) {
    const std::string key = fund_to_json(fund).compact();
    if (sums == nullptr) return connection_.run("DELETE FROM sums WHERE fund = ?", key);
    connection_.run("REPLACE INTO sums VALUES (?, ?, ?)", key, sums->terms,
                    spending_to_json(sums->spent).compact());
}

Openings Ledger::openings() {
    Openings all;
    for (auto rows = connection_.query("SELECT * FROM openings"); rows.next();) {
        Opening& one = all[fund_in(stored_json(rows.text()))];
        one = {instant_of(rows.integer()), rows.real(), rows.real()};
    }
    return all;
}

void Ledger::store_openings(const Openings& openings) {
    connection_.run("DELETE FROM openings");
    for (const auto& [fund, opening] : openings)
        connection_.run("INSERT INTO openings VALUES (?, ?, ?, ?)", fund_to_json(fund).compact(),
                        unix_seconds(opening.at), opening.amount, opening.lost);
}

Json Ledger::note(const std::string& name) {
    auto rows = connection_.query("SELECT value FROM notes WHERE name = ?", name);
    return rows.next() ? stored_json(rows.text()) : Json();
}

void Ledger::store_note(const std::string& name, const Json& value) {
    connection_.run("REPLACE INTO notes VALUES (?, ?)", name, value.compact());
}

}  // namespace slurmgate
