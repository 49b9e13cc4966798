// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/replay/judge.hpp"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "cli/invocation/cluster_file.hpp"
#include "common/decide/judge.hpp"
#include "common/policy/rule.hpp"
#include "common/record/job_json.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t most_users_kept = 10'000;

auto recorded_parts(const UserDescription& user) {
    return std::tie(user.groups, user.accounts, user.default_account, user.default_qos);
}

bool is_same(const Json& left, const Json& right) {
    if (const auto number = left.number()) return number == right.number();
    if (const auto text = left.text()) return text == right.text() || text == "(withheld)";
    return left.compact() == right.compact();
}

// The last rule to edit the field, or else another spelling of it.
std::string author_of(const Field& field, const Decision& decision) {
    const Rule* nearest = nullptr;
    for (auto effect = decision.effects.rbegin(); effect != decision.effects.rend(); ++effect) {
        if (effect->field == &field) return effect->rule->name;
        if (effect->field != nullptr && nearest == nullptr &&
            (effect->field->shown_by == field.name || field.shown_by == effect->field->name ||
             contains(effect->field->alternatives, field.name)))
            nearest = effect->rule;
    }
    return nearest != nullptr ? nearest->name : "(limits and side effects)";
}

std::optional<Divergence> compare_edits(const PastRequest& past, const Decision& decision) {
    const Job asked = normalised(past.job);
    const Job granted = normalised(decision.job);
    auto earlier = past.changes.members();
    Divergence divergence;
    Messages details;
    for (const Field* field : changes_between(asked, granted)) {
        const std::string& key = field->label();
        const auto same_key = std::find_if(earlier.begin(), earlier.end(),
                                           [&](const auto& edit) { return edit.first == key; });
        const Json was = same_key != earlier.end() ? same_key->second : stored_json(*field, asked);
        if (same_key != earlier.end()) earlier.erase(same_key);
        const Json now = stored_json(*field, granted);
        if (is_same(was, now)) continue;
        add_once(divergence.rules, author_of(*field, decision));
        details.push_back(fmt::format("{}: {} -> {}", key, was.compact(), now.compact()));
    }
    for (const auto& [key, was] : earlier) {
        add_once(divergence.rules, "(no longer edited)");
        details.push_back(fmt::format("{}: {} -> as asked", key, was.compact()));
    }
    if (details.empty()) return std::nullopt;
    divergence.detail = join(details, "; ");
    return divergence;
}

}  // namespace

PastFacts& ReplayJudge::facts_of(const UserDescription& recorded) {
    if (const auto known = users_.find(recorded.name); known != users_.end()) {
        if (recorded_parts(known->second.recorded) == recorded_parts(recorded))
            return known->second.facts;
        users_.erase(known);
    }
    if (users_.size() == most_users_kept) users_.clear();
    UserDescription user = recorded;
    add_local_groups(user, described_);
    // A policy that declares them says which QOS is the default from now on.
    if (!policy_.site.default_qos.empty()) user.default_qos.reset();
    KnownUser known{recorded, PastFacts(cluster_, std::move(user))};
    return users_.emplace(recorded.name, std::move(known)).first->second.facts;
}

std::optional<Divergence> ReplayJudge::judge(const PastRequest& past) {
    // An older line holds nothing of the script, which was at fault.
    if (past.refused_by == "pbs" && !past.job.pbs && policy_.settings.pbs) return std::nullopt;
    if (past.job.pbs && !policy_.settings.pbs) {
        PastRequest plain = past;
        plain.job.pbs.reset();
        return judge(plain);
    }
    PastFacts& facts = facts_of(past.user);
    facts.move_to(past);
    auto& components = facts.other_components;
    if (past.update || past.job.het_index != components.size()) components.clear();
    const Decision decision =
        past.update ? decide(policy_, *past.update, facts) : decide(policy_, past.job, facts);
    if (!past.update && past.job.het_index == components.size()) components.push_back(decision.job);
    if (const auto& refusal = decision.refusal) {
        if (past.refused_by) return std::nullopt;
        return Divergence{Divergence::Kind::refused, {refusal->rule}, refusal->message};
    }
    if (past.refused_by)
        return Divergence{Divergence::Kind::accepted, {*past.refused_by}, "no longer refused"};
    return compare_edits(past, decision);
}

}  // namespace slurmgate
