// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/queries.hpp"

#include "common/base/state_files.hpp"
#include "common/explain/query.hpp"
#include "common/policy/site_index.hpp"
#include "job_submit/controller/configuration.hpp"
#include "job_submit/controller/memory.hpp"
#include "job_submit/controller/release.hpp"

namespace slurmgate {
namespace {

// The reply is made in slurmctld's memory.
constexpr std::size_t most_statement_lines = 20'000;

Viewer viewer_of(const Policy& policy, uid_t caller, controller::Caches& caches) {
    const bool is_operator =
        caller == 0 || (controller::check_release() && controller::is_operator(caller));
    return {
        .name = policy.index->has_budgets()
                    ? controller::ControllerFacts(caches, policy, caller, caller).caller_name()
                    : "",
        .is_kept_from_usage = !is_operator && (slurm_conf.private_data & PRIVATE_DATA_USAGE) != 0,
        .oversees = [=](std::string account) {
            return is_operator || (controller::check_release() &&
                                   controller::is_coordinator(caller, account.data()));
        }};
}

std::string answer_statement(StatementRequest request, const std::shared_ptr<const Policy>& policy,
                             uid_t caller, controller::ControllerFacts& facts, const Viewer& viewer,
                             SlowReplies& slow_replies) {
    const auto user = choose_statement(*policy, facts, viewer, request);
    if (!user) return refusal_to_show(user.error()).compact();
    const auto make = [policy, request, totals = facts.totals(),
                       scope = StatementScope{*user, most_statement_lines},
                       path = fmt::format("{}/{}", bridge::view_of(slurm_conf.state_save_location),
                                          state_files::ledger)] {
        const auto statement =
            make_statement(*policy, path, *totals, request, scope, current_instant());
        return (statement ? *statement : query::error_reply(statement.error())).compact();
    };
    return slow_replies.fetch(caller, query::for_statement(request).compact(), make)
        .value_or(query::pending_reply("the controller is busy with statements").compact());
}

}  // namespace

std::string answer_query(const Json& query, const std::shared_ptr<const Policy>& policy,
                         uid_t owner, uid_t caller, controller::Caches& caches,
                         SlowReplies& slow_replies) try {
    const auto hides = [&](unsigned kinds) {
        return caller != 0 && (slurm_conf.private_data & kinds) != 0;
    };
    const Secrets secrets{hides(PRIVATE_DATA_PARTITIONS),
                          hides(PRIVATE_DATA_JOBS | PRIVATE_DATA_NODES)};
    const Viewer viewer = viewer_of(*policy, caller, caches);
    const uid_t subject = query::subject_of(query).value_or(owner);
    if (subject != owner &&
        (viewer.is_kept_from_usage || (hides(PRIVATE_DATA_USERS) && !viewer.oversees("root"))))
        return refusal_to_show("PrivateData hides what other users draw on").compact();
    controller::ControllerFacts facts(caches, *policy, subject, subject);
    if (auto request = query::statement_request_in(query))
        return answer_statement(*std::move(request), policy, caller, facts, viewer, slow_replies);
    return query::reply_to(query, *policy, facts, secrets, viewer).compact();
} catch (const FactUnavailable& error) {
    return query::error_reply(error.what()).compact();
}

}  // namespace slurmgate
