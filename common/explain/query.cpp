// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/explain/query.hpp"

#include "common/job/field_kinds.hpp"
#include "common/job/geometry.hpp"
#include "common/record/job_json.hpp"

namespace slurmgate::query {
namespace {

constexpr std::size_t max_query_bytes = 1U << 20U;
// As in Slurm.
constexpr std::size_t max_components = 128;
constexpr std::size_t max_accounts = 100;
constexpr std::size_t max_word_bytes = 256;

Names texts_in(const Json& list) {
    Names texts;
    for (const auto& item : list.items()) texts.push_back(item.text().value_or(""));
    return texts;
}

Count count_in(const Json& number) { return to_count(expr::Value(number.number().value_or(0))); }

Json pbs_to_json(const PbsRequest& request) {
    Json chunks = Json::array();
    for (const auto& [count, ncpus, mpiprocs, ompthreads, ngpus, mem] : request.chunks) {
        chunks.push(Json::object({{"count", count},
                                  {"ncpus", ncpus},
                                  {"mpiprocs", mpiprocs},
                                  {"ompthreads", ompthreads},
                                  {"ngpus", ngpus},
                                  {"mem", mem ? Json(mem->mebibytes) : Json()}}));
    }
    return Json::object({{"chunks", chunks}, {"refusal", request.refusal}});
}

PbsRequest pbs_in(const Json& object) {
    PbsRequest request{.refusal = object["refusal"].text().value_or("")};
    for (const auto& chunk : object["chunks"].items()) {
        request.chunks.push_back({count_in(chunk["count"]), count_in(chunk["ncpus"]),
                                  count_in(chunk["mpiprocs"]), count_in(chunk["ompthreads"]),
                                  count_in(chunk["ngpus"])});
        if (!chunk["mem"].is_null()) request.chunks.back().mem = Size{count_in(chunk["mem"])};
    }
    return request;
}

// The decision log's spelling, with what a log must not hold.
Json component_to_json(Job job) {
    Json component = Json::object({{"args", std::exchange(job.args, {})},
                                   {"spank_options", std::exchange(job.spank_options, {})},
                                   {"benchmark_options", job.benchmark_options},
                                   {"pbs", job.pbs ? pbs_to_json(*job.pbs) : Json()}});
    return component.set("job", job_to_json(job));
}

Result<Job> component_in(const Json& object) {
    // A few bytes of this would stand for a million arguments.
    if (!object["job"]["arg_count"].is_null()) return failure("it holds no job");
    Names unknown;
    auto job = job_from_json(object["job"], unknown);
    if (!job) return job;
    if (!unknown.empty())
        return failure("the controller's slurmgate is older, and lacks {}", join(unknown));
    job->args = texts_in(object["args"]);
    job->spank_options = texts_in(object["spank_options"]);
    job->benchmark_options = texts_in(object["benchmark_options"]);
    if (!object["pbs"].is_null()) job->pbs = pbs_in(object["pbs"]);
    return job;
}

Json settings_reply(const Policy& policy) {
    Json reply = Json::object({{"plugstack_arguments", policy.benchmark.value_or(Names())}});
    if (!policy.settings.pbs) return reply;
    Json resources = Json::object();
    for (const auto& [key, resource] : policy.settings.pbs->resources) {
        Json values = Json::object();
        for (const auto& [given, meant] : resource.values) values.set(given, meant);
        resources.set(
            key, Json::object(
                     {{"meaning", resource.meaning}, {"name", resource.name}, {"values", values}}));
    }
    return reply.set("pbs", resources);
}

Json explanation_reply(const std::vector<Json>& asked, const Policy& policy, Facts& facts,
                       Secrets secrets) {
    if (asked.empty() || asked.size() > max_components)
        return error_reply(fmt::format("a job has 1 to {} components", max_components));
    std::vector<Job> components;
    for (const auto& one : asked) {
        auto job = component_in(one);
        if (!job) return error_reply(job.error());
        if (auto excess = too_many_listed_nodes(*job, components)) return error_reply(*excess);
        components.push_back(*std::move(job));
    }
    const auto [is_refused, text, members] = explain(policy, components, facts, secrets);
    return Json::object({{"refused", is_refused}, {"text", text}, {"members", members}});
}

}  // namespace

Json for_status() { return Json::object({{"ask", "status"}}); }

Json for_settings() { return Json::object({{"ask", "settings"}}); }

Result<ClientSettings> settings_in(const Json& reply) {
    if (auto reason = reply["error"].text()) return tl::make_unexpected(*std::move(reason));
    ClientSettings settings{.plugstack_arguments = texts_in(reply["plugstack_arguments"])};
    if (reply["pbs"].is_null()) return settings;
    auto& resources = settings.pbs.emplace().resources;
    for (const auto& [key, described] : reply["pbs"].members()) {
        PbsResource& resource = resources[key] = {described["meaning"].text().value_or(""),
                                                  described["name"].text().value_or("")};
        for (const auto& [given, meant] : described["values"].members())
            resource.values[given] = meant.text().value_or("");
    }
    return settings;
}

Json for_explanation(const std::vector<Job>& components) {
    Json all = Json::array();
    for (const auto& job : components) all.push(component_to_json(job));
    return Json::object({{"ask", "explanation"}, {"components", all}});
}

Result<Explanation> explanation_in(const Json& reply) {
    if (auto reason = reply["error"].text()) return tl::make_unexpected(*std::move(reason));
    return Explanation{reply["refused"].boolean().value_or(true), reply["text"].text().value_or(""),
                       reply["members"]};
}

Json for_balance(const BalanceRequest& request, uid_t user) {
    return Json::object(
        {{"ask", "balance"}, {"accounts", request.accounts}, {"all", request.all}, {"uid", user}});
}

Json for_settlement() { return Json::object({{"ask", "settlement"}}); }

Json for_usage() { return Json::object({{"ask", "usage"}}); }

Json for_statement(const StatementRequest& request) {
    return Json::object({{"ask", "statement"},
                         {"account", request.account},
                         {"from", request.from},
                         {"until", request.until},
                         {"by", request.by}});
}

Json pending_reply(const std::string& reason) { return error_reply(reason).set("pending", true); }

Result<Json> checked(const Json& reply) {
    if (auto reason = reply["error"].text()) return tl::make_unexpected(*std::move(reason));
    return reply;
}

Result<Json> parse(std::string_view text) {
    if (text.size() > max_query_bytes)
        return failure("the request is over the limit of {} bytes", max_query_bytes);
    return Json::parse(text);
}

std::optional<uid_t> subject_of(const Json& query) {
    if (query["ask"].text() != "balance" || !query["uid"].number()) return std::nullopt;
    return static_cast<uid_t>(count_in(query["uid"]));
}

std::optional<StatementRequest> statement_request_in(const Json& query) {
    if (query["ask"].text() != "statement") return std::nullopt;
    const auto text = [&](const char* key) {
        return query[key].text().value_or("").substr(0, max_word_bytes);
    };
    return StatementRequest{lower(text("account")), text("from"), text("until"), text("by")};
}

Json reply_to(const Json& query, const Policy& policy, Facts& facts, Secrets secrets,
              const Viewer& viewer) {
    const auto question = query["ask"].text();
    try {
        if (question == "settings") return settings_reply(policy);
        if (question == "explanation")
            return explanation_reply(query["components"].items(), policy, facts, secrets);
        if (question == "settlement")
            return settlement_to_json(facts.settlement().value_or(Settlement()), facts.now());
        if (question == "usage") return UsageReport::of(policy, facts, viewer).to_json(facts.now());
        if (question == "balance") {
            const BalanceRequest request{texts_in(query["accounts"]),
                                         query["all"].boolean().value_or(false)};
            if (request.accounts.size() > max_accounts)
                return error_reply(fmt::format(
                    "the request is over the limit of {} accounts; use --all", max_accounts));
            return balance_report(policy, facts, request, viewer);
        }
    } catch (const std::runtime_error& error) {
        return error_reply(error.what());
    }
    return error_reply("the controller's slurmgate does not know this question");
}

Json error_reply(std::string_view reason) { return Json::object({{"error", reason}}); }

}  // namespace slurmgate::query
