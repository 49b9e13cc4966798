// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/decide.hpp"

#include <numeric>
#include <unordered_set>

#include "common/decide/fit.hpp"
#include "common/decide/qos_list.hpp"
#include "common/job/defaults.hpp"
#include "common/job/footprint.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

#include "common/decide/judge.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t max_partitions_per_job = 1000;

const Field& account_field() {
    static const Field& field = field_named("account");
    return field;
}

std::optional<Refusal> check_request(const Scene& scene) {
    static const std::size_t qos_bit = field_named("qos").index;
    if (scene.asked.pbs && !scene.asked.pbs->refusal.empty())
        return Refusal{Cause::policy, "pbs", scene.asked.pbs->refusal};
    const bool judges_qos =
        scene.policy.site.uses_database() || scene.policy.rulebook->reads.test(qos_bit);
    if (judges_qos && contains(scene.asked.qos, ',') && !scene.facts.release().takes_qos_lists()) {
        return Refusal{
            Cause::qos, "qos",
            fmt::format("this cluster takes one QOS per job, and you asked for {}; choose one",
                        scene.asked.qos)};
    }
    if (scene.asked.partitions.size() > max_partitions_per_job) {
        return Refusal{Cause::partition, "partition",
                       fmt::format("the job is over the partition list limit of {} names",
                                   max_partitions_per_job)};
    }
    // Slurm reads some lists that we do not, whose nodes no rule would see.
    for (const NodeList* list : {&scene.asked.nodelist, &scene.asked.exclude}) {
        if (!list->names().empty()) continue;
        if (const auto count = count_hosts(list->text()); !count)
            return Refusal{Cause::policy, "nodes",
                           "the job's list of nodes cannot be read: " + count.error()};
    }
    return std::nullopt;
}

// Returns whether the policy failed.
bool attempt(Scene& scene, void (*part)(Scene&), Names& faults) {
    const auto fail = [&](const std::exception& error, bool may_pass) {
        const Rule* rule = std::exchange(scene.current_rule, nullptr);
        const std::string where =
            rule != nullptr ? fmt::format("rule '{}'", rule->label) : "a limit";
        faults.push_back(fmt::format("{}{} failed: {}",
                                     rule != nullptr ? rule->place.to_text() + ": " : "", where,
                                     error.what()));
        if (may_pass && scene.policy.settings.accept_on_error) return true;
        scene.refusal = Refusal{Cause::error, rule != nullptr ? rule->name : "error",
                                fmt::format("the site's policy could not judge this job, because "
                                            "{} failed: {}; please tell an administrator",
                                            where, error.what())};
        return true;
    };
    try {
        part(scene);
        return false;
    } catch (const FactPending&) {
        throw;
    } catch (const expr::StepsExhausted& error) {
        return fail(error, false);
    } catch (const std::runtime_error& error) {
        return fail(error, true);
    }
}

// Whether Slurm would take the job under the twin, and charge it to the same budgets.
bool twin_can_stand_in(const std::string& twin, const std::string& qos, Scene& scene) {
    const Job& job = scene.job;
    const Membership* membership = scene.facts.membership();
    const Association* association =
        membership != nullptr ? find_named(membership->accounts, twin) : nullptr;
    if (association == nullptr || !contains(association->qos, qos)) return false;
    for (const auto& [fund, charge] : scene.charges) {
        if (fund.kind == Fund::Kind::budget) return false;
    }
    if (const auto* all = job.reservation.empty() ? nullptr : scene.facts.reservations()) {
        const ReservationFacts* reservation = find_named(*all, job.reservation);
        if (reservation != nullptr && !reservation->accounts.empty() &&
            !contains(reservation->accounts, twin))
            return false;
    }
    const auto partitions = partitions_of(job, scene.facts);
    return std::none_of(partitions.begin(), partitions.end(), [&](const auto* partition) {
        return access_obstacle(twin, qos, *partition, scene.facts).has_value();
    });
}

// The rules and limits see only the declared account, whichever of its twins the job is to be in.
void move_to_fairshare_tree(Scene& scene) {
    const SiteIndex& index = *scene.policy.index;
    scene.overridden.set(account_field().index);
    const Qos* qos = index.qos(effective_qos(scene.job, scene.facts));
    if (qos == nullptr || qos->separate_fairshare.empty()) return;
    std::string twin =
        twin_name(effective_account(scene.job, scene.facts), qos->separate_fairshare);
    if (index.account(twin) == nullptr || !twin_can_stand_in(twin, qos->name, scene)) return;
    if (scene.trace != nullptr) {
        scene.note(
            fmt::format("QOS {} has a fairshare of its own, so the job runs under account {}",
                        qos->name, twin));
    }
    scene.job.account = std::move(twin);
    if (effective_qos(scene.job, scene.facts) != qos->name) scene.job.qos = qos->name;
}

// Runs the rules, then the limits.
void judge_as_asked(Scene& scene, bool with_limits, Names& faults) {
    const auto untouched = copy_if(scene.policy.settings.accept_on_error, scene.job);
    if (attempt(scene, run_rules, faults) && untouched) {
        // Half of the rules' edits could be worse than none.
        scene.job = *untouched;
        scene.warnings.clear();
    }
    if (scene.refusal || !with_limits) return;
    // A rule may have set a list.
    if (!has_qos_list(scene)) {
        attempt(scene, apply_limits, faults);
        return;
    }
    judge_under_each_qos(scene, [&](Scene& one) { attempt(one, apply_limits, faults); });
}

// Why `request` would be refused on exactly so many nodes. A lack of nodes is no reason, since
// Slurm then just gives fewer. Out of line, since few requests need its stack.
[[gnu::noinline]] std::optional<Refusal> refusal_on(Count nodes, const Job& request,
                                                    Scene& original) {
    Scene probe(original.policy, original.facts, original.asked, request, nullptr);
    keeping_tasks_per_node(probe.job, [&] { probe.job.min_nodes = probe.job.max_nodes = nodes; });
    probe.update = original.update;
    probe.audited = original.audited;
    probe.take_steps_left(original);
    Names faults;
    judge_as_asked(probe, true, faults);
    original.take_steps_left(probe);
    return probe.refusal && probe.refusal->cause != Cause::nodes ? probe.refusal : std::nullopt;
}

// `-N1-64` is judged on one node, and Slurm would give it 64, or hold it for ever under a cap.
void narrow_node_range(Scene& scene, const Job& request) {
    Count allowed = node_count(scene.job);
    Count refused = most_nodes(scene.job, scene.facts);
    auto reason = refused > allowed ? refusal_on(refused, request, scene) : std::nullopt;
    if (!reason) return;
    while (refused - allowed > 1 && !scene.is_exhausted()) {
        const Count middle = std::midpoint(allowed, refused);
        auto refusal = refusal_on(middle, request, scene);
        (refusal ? refused : allowed) = middle;
        if (refusal) reason = std::move(refusal);
    }
    if (scene.is_exhausted()) {
        scene.refusal = std::move(reason);
        return;
    }
    scene.job.max_nodes = allowed;
    scene.warnings.push_back(
        fmt::format("the job gets {} at most, since on {} it would be refused: {}",
                    counted(allowed, "node"), refused, reason->message));
}

void judge_under_one_qos(Scene& scene, bool with_limits, Names& faults) {
    const bool has_range = scene.job.max_nodes > scene.job.min_nodes &&
                           (scene.update == nullptr || scene.update->reshapes_pending_job);
    const std::string given_account = scene.job.account;
    scene.job.account = scene.policy.index->declared_name(given_account);
    const auto request = copy_if(has_range, scene.job);
    judge_as_asked(scene, with_limits, faults);
    if (request && !scene.refusal) {
        narrow_node_range(scene, *request);
        scene.charges = new_charges(scene, scene.job);
    }
    if (scene.refusal || !scene.policy.index->has_fairshare_trees()) return;
    if (scene.is_pinned(account_field())) {
        scene.job.account = given_account;
    } else {
        attempt(scene, move_to_fairshare_tree, faults);
    }
}

// Spares most requests a copy, which is the largest cost in a decision.
bool is_normal(const Job& job) {
    return job.partitions.size() <= 1 && job.account == lower(job.account) &&
           job.qos == normal_qos(job.qos);
}

void normalise(Job& job) {
    job.account = lower(job.account);
    job.qos = normal_qos(job.qos);
    if (job.partitions.size() > 1) {
        std::unordered_set<std::string> seen;
        std::erase_if(job.partitions,
                      [&](const std::string& name) { return !seen.insert(name).second; });
    }
}

std::optional<std::string> override_notice(const Field& field, const Scene& scene) {
    const auto typed = field.as_typed(scene.asked, scene.zone());
    if (!typed) return std::nullopt;
    const auto final = field.as_typed(scene.job, scene.zone());
    if (typed == final) return std::nullopt;
    std::string option = "--" + (field.key.empty() ? field.name : field.key);
    if (!field.type.is(expr::Kind::boolean) || typed != "true") option += "=" + *typed;
    return final ? fmt::format("the site's policy changed your {} to {}", option, *final)
                 : "the site's policy dropped your " + option;
}

}  // namespace

bool is_exempt(const Policy& policy, Facts& facts) {
    const Names& exempt = policy.settings.exempt;
    return std::any_of(exempt.begin(), exempt.end(),
                       [&](const std::string& name) { return facts.caller_is(name); });
}

Job normalised(Job job) {
    normalise(job);
    return job;
}

void judge(Scene& scene, bool with_limits, Names& faults) {
    scene.refusal = check_request(scene);
    if (scene.refusal) return;
    if (!has_qos_list(scene)) return judge_under_one_qos(scene, with_limits, faults);
    judge_under_each_qos(scene, [&](Scene& one) { judge_under_one_qos(one, with_limits, faults); });
}

Decision conclude(Scene& scene, Names faults) {
    // Also an `add` ends a choice of licences.
    if (scene.asked.licenses.is_choice) scene.overridden.set(field_named("licenses").index);
    for (std::size_t index = 0; index < scene.overridden.size() && !scene.refusal; ++index) {
        if (!scene.overridden.test(index)) continue;
        if (auto notice = override_notice(job_fields()[index], scene))
            scene.warnings.push_back(*std::move(notice));
    }
    if (scene.job.external && !scene.refusal && !scene.job.benchmark_options.empty())
        scene.warnings.emplace_back(
            "an --external job runs nothing, so its --benchmark options do nothing");
    return {std::move(scene.refusal), std::move(scene.job),     std::move(scene.warnings),
            std::move(faults),        std::move(scene.charges), std::move(scene.deeds),
            scene.skipped_audited};
}

Decision unless_exempt(const Policy& policy, const Job& untouched, Facts& facts, Trace* trace,
                       const std::function<Decision()>& body) {
    try {
        if (!is_exempt(policy, facts)) return body();
        if (trace != nullptr)
            trace->notes.push_back(
                fmt::format("{} is exempt from the policy", facts.caller_name()));
        return {.job = untouched};
    } catch (const FactPending& pending) {
        return {.refusal = Refusal{Cause::busy, "busy", pending.what()}, .job = untouched};
    }
}

Decision decide(const Policy& policy, const Job& request, Facts& facts, Trace* trace,
                Audited audited) {
    return unless_exempt(policy, request, facts, trace, [&] {
        const auto respelled = copy_if(!is_normal(request), request);
        if (respelled) normalise(*respelled);
        const Job& asked = respelled ? *respelled : request;
        Scene scene(policy, facts, asked, asked, trace);
        scene.audited = audited;
        Names faults;
        judge(scene, true, faults);
        return conclude(scene, std::move(faults));
    });
}

}  // namespace slurmgate
