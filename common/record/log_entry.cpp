// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/log_entry.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <utility>

#include "common/decide/judge.hpp"
#include "common/policy/rule.hpp"
#include "common/record/job_json.hpp"

namespace slurmgate {
namespace {

constexpr double largest_whole_number = 1e11;

constexpr std::array<std::pair<const char*, Count PbsChunk::*>, 5> chunk_counts{
    {{"count", &PbsChunk::count},
     {"ncpus", &PbsChunk::ncpus},
     {"mpiprocs", &PbsChunk::mpiprocs},
     {"ompthreads", &PbsChunk::ompthreads},
     {"ngpus", &PbsChunk::ngpus}}};

std::optional<Count> whole_number(const Json& json) {
    const auto number = json.number();
    if (!number || *number < 0 || *number > largest_whole_number) return std::nullopt;
    return static_cast<Count>(*number);
}

std::optional<Names> names_in(const Json& list) {
    if (list.is_null()) return std::nullopt;
    Names names;
    for (const auto& item : list.items()) names.push_back(item.text().value_or(""));
    return names;
}

// A rule may quote any part of an argument, so no search could find them all.
Json withheld(const Json& value) {
    return value.text() || !value.items().empty() ? Json("(withheld)") : value;
}

Json pbs_to_json(const PbsRequest& pbs) {
    Json chunks = Json::array();
    for (const auto& chunk : pbs.chunks) {
        Json json = Json::object();
        for (const auto& [name, member] : chunk_counts) json.set(name, chunk.*member);
        if (chunk.mem) json.set("mem", chunk.mem->mebibytes);
        chunks.push(json);
    }
    return Json::object({{"chunks", chunks}, {"refusal", pbs.refusal}});
}

PbsRequest pbs_from_json(const Json& json) {
    PbsRequest pbs{.refusal = json["refusal"].text().value_or("")};
    for (const auto& item : json["chunks"].items()) {
        PbsChunk& chunk = pbs.chunks.emplace_back();
        for (const auto& [name, member] : chunk_counts)
            chunk.*member = whole_number(item[name]).value_or(0);
        if (const auto mem = whole_number(item["mem"])) chunk.mem = Size{*mem};
    }
    return pbs;
}

using DetailCount = std::optional<Count> UpdateDetails::*;
constexpr std::array<std::pair<const char*, DetailCount>, 3> detail_counts{
    {{"ntasks", &UpdateDetails::ntasks},
     {"max_cores", &UpdateDetails::max_cores},
     {"implied_max_nodes", &UpdateDetails::implied_max_nodes}}};
constexpr std::array<std::pair<const char*, bool UpdateDetails::*>, 3> detail_flags{
    {{"lists_sizes", &UpdateDetails::lists_sizes},
     {"has_unasked_cpus", &UpdateDetails::has_unasked_cpus},
     {"has_zero_time", &UpdateDetails::has_zero_time}}};

Json details_to_json(const UpdateDetails& details) {
    Json json = Json::object();
    if (!details.keys.empty()) json.set("keys", details.keys);
    if (!details.het_job.empty()) json.set("het_job", details.het_job);
    for (const auto& [name, member] : detail_counts) {
        if (details.*member) json.set(name, *(details.*member));
    }
    for (const auto& [name, member] : detail_flags) {
        if (details.*member) json.set(name, true);
    }
    return json;
}

UpdateDetails details_from_json(const Json& json) {
    UpdateDetails details{.keys = names_in(json["keys"]).value_or(Names()),
                          .het_job = json["het_job"].text().value_or("")};
    for (const auto& [name, member] : detail_counts) details.*member = whole_number(json[name]);
    for (const auto& [name, member] : detail_flags)
        details.*member = json[name].boolean().value_or(false);
    return details;
}

Result<> read_jobs(const Json& line, bool is_update, PastRequest& past) {
    auto request = job_from_json(line["request"], past.ignored_fields);
    if (!request) return failure("request: {}", request.error());
    if (!is_update) {
        past.job = *std::move(request);
        if (!line["pbs"].is_null()) past.job.pbs = pbs_from_json(line["pbs"]);
        return {};
    }
    auto old = job_from_json(line["old"], past.ignored_fields);
    if (!old) return failure("old: {}", old.error());
    auto updated = job_from_json(line["updated"], past.ignored_fields);
    if (!updated) return failure("updated: {}", updated.error());
    past.job = *updated;
    past.update =
        Update{*std::move(old), *std::move(request), *std::move(updated),
               line["started"].boolean().value_or(false), details_from_json(line["details"])};
    return {};
}

}  // namespace

Json outcome_to_json(const Decision& decision, const Job& before) {
    const auto& refusal = decision.refusal;
    Messages messages = decision.warnings;
    if (refusal) messages.push_back(refusal->message);
    Names rules;
    for (const auto& effect : decision.effects) add_once(rules, effect.rule->name);
    const bool is_busy = refusal && refusal->cause == Cause::busy;
    const char* refused = is_busy ? "undecided" : "reject";
    Json outcome = Json::object(
        {{"verdict", refusal ? refused : "accept"},
         {"rule", refusal && !is_busy ? refusal->rule : Json()},
         {"rules", rules},
         {"messages", messages},
         {"changes", refusal ? Json::object()
                             : changes_to_json(normalised(before), normalised(decision.job))}});
    Names reasons;
    for (const auto* exception : decision.exceptions) reasons.push_back(exception->reason);
    return reasons.empty() ? outcome : outcome.set("exceptions", reasons);
}

Json without_arguments(const Json& outcome, const Policy& policy, const Job& job) {
    static const std::size_t args_bit = field_named("args").index;
    if (job.args.empty() || !policy.rulebook->reads.test(args_bit)) return outcome;
    Json messages = Json::array();
    for (const auto& message : outcome["messages"].items()) messages.push(withheld(message));
    Json changes = Json::object();
    for (const auto& [key, value] : outcome["changes"].members()) {
        const bool is_route = key == "partition" || key == "qos" || key == "account";
        changes.set(key, is_route ? value : withheld(value));
    }
    Json safe = Json::object();
    for (const auto& [key, value] : outcome.members()) safe.set(key, value);
    return safe.set("messages", messages).set("changes", changes);
}

std::string describe_outcome(const Json& outcome) {
    const std::string said = join(names_in(outcome["messages"]).value_or(Names()), " | ");
    const auto verdict = outcome["verdict"].text();
    if (verdict == "undecided") return "ask to try again: " + said;
    if (verdict == "reject")
        return fmt::format("refuse it ({}): {}", outcome["rule"].text().value_or(""), said);
    Strings parts;
    for (const auto& [key, value] : outcome["changes"].members())
        parts.push_back(fmt::format("set {} to {}", key, value.compact()));
    if (!said.empty()) parts.push_back("say: " + said);
    return join(parts, "; ");
}

Json request_to_json(const Job& request) {
    Json line = Json::object({{"event", "submit"}, {"request", job_to_json(request)}});
    return request.pbs ? line.set("pbs", pbs_to_json(*request.pbs)) : line;
}

Json request_to_json(const Update& update) {
    return Json::object({{"event", "update"},
                         {"request", job_to_json(update.asked)},
                         {"old", job_to_json(update.old)},
                         {"updated", job_to_json(update.updated)},
                         {"started", update.started},
                         {"details", details_to_json(update.details)}});
}

Result<LogEntry> read_log_entry(std::string_view line) {
    const auto parsed = Json::parse(line);
    if (!parsed) return failure("not JSON: {}", replace_all(parsed.error(), "line 1, ", ""));
    const Json& json = *parsed;
    if (json["format"].number() != log_format)
        return failure("not a decision: it lacks \"format\": {}", log_format);
    const auto event = json["event"].text();
    if (event == "lost") return LogEntry{.lost = whole_number(json["count"]).value_or(0)};
    if (event != "submit" && event != "update") return failure("its event is not known");
    const auto verdict = json["verdict"].text();
    const bool is_enforced = json["mode"].text() != "audit";
    // The client tried again, and that has a line of its own.
    if (is_enforced && verdict == "undecided") return LogEntry();
    for (const auto& path : names_in(json["shortened"]).value_or(Names())) {
        if (path != "messages" && !path.starts_with("audit."))
            return failure("the log holds only the start of its {}, so it is not judged", path);
    }

    const auto time = whole_number(json["time"]);
    auto user = json["user"].text();
    if (!time || !user || !verdict) return failure("it lacks its time, user or verdict");
    LogEntry entry;
    PastRequest& past = entry.request.emplace();
    past.time = Instant(std::chrono::seconds(static_cast<std::int64_t>(*time)));
    if (const auto id = whole_number(json["job_id"])) past.job_id = std::to_string(*id);
    past.caller = json["caller"].text().value_or(*user);
    past.user = {.name = *std::move(user),
                 .groups = names_in(json["groups"]),
                 .accounts = names_in(json["accounts"]),
                 .default_account = json["default_account"].text(),
                 .default_qos = json["default_qos"].text()};
    if (is_enforced && verdict == "reject") past.refused_by = json["rule"].text().value_or("");
    if (is_enforced) past.changes = json["changes"];
    return read_jobs(json, event == "update", past).map([&] { return std::move(entry); });
}

}  // namespace slurmgate
