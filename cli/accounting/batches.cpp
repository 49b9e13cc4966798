// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/batches.hpp"

#include <algorithm>
#include <map>

#include "bridge/api/slurm.hpp"

namespace slurmgate {
namespace {

/// slurmdbd looks for a preemption loop among the committed lists. So when preemption is reversed,
/// the old entries must be removed from the Preempt lists in an earlier transaction.
Changes preempt_removals(const Changes& changes, const DatabaseContents& contents) {
    Records coming;
    Changes removals;
    for (const auto& change : changes) {
        for (const auto& [key, before, after] : change.edits) {
            if (key != setting::preempt) continue;
            coming[change.record][key] = after;
            const auto staying = split(after);
            auto kept = split(before);
            if (std::erase_if(kept, [&](const auto& name) { return !contains(staying, name); }) >
                0) {
                removals.push_back({change.record, false, {{key, before, list_value(kept)}}});
            }
        }
    }
    return preemption_loop({&contents.records, &coming}).empty() ? Changes() : removals;
}

/// slurmdbd looks a DefaultQOS or a preempted QOS up in its cache, which has only committed QOS,
/// and sizes its bit strings by that cache. Newer releases put an association's list into such a
/// string too.
bool needs_committed_qos(const std::string& key) {
    return key == setting::default_qos || key == setting::preempt ||
           (SLURM_VERSION_NUMBER >= SINCE_CHECKED_QOS_LISTS && key == setting::qos);
}

/// What must be committed before the other changes. None of it affects a job: the new QOS have no
/// settings, and nobody may use them.
Batch prerequisites(const Changes& changes, const DatabaseContents& contents) {
    Batch batch{.adds_cluster = !contents.has_cluster};
    Names qos;
    for (const auto& change : changes) {
        for (const auto& [key, before, after] : change.edits) {
            const auto tres = tres_of(key);
            if (!tres.empty() && !contents.numbering.tres.contains(tres))
                add_once(batch.tres, tres);
            if (!needs_committed_qos(key)) continue;
            for (const auto& name : qos_named_in({{key, after}})) {
                if (!contents.numbering.qos.contains(name)) add_once(qos, name);
            }
        }
    }
    batch.changes = preempt_removals(changes, contents);
    for (const auto& name : qos) batch.changes.push_back({RecordId::of_qos(name), true});
    return batch;
}

/// slurmdbd looks for a new coordinator and the account among what is committed.
Batch coordinator_batch(Changes changes, const DatabaseContents& contents) {
    Batch batch;
    for (const auto& change : changes) {
        for (const auto& user : split(change.edits.front().after)) {
            if (!contents.users.contains(user)) add_once(batch.users, user);
        }
    }
    if (!batch.users.empty()) {
        batch.is_last = false;
        return batch;
    }
    // Roles go before others come, since a transaction can take only one request for a user.
    Changes losses;
    for (auto change : changes) {
        Edit& edit = change.edits.front();
        Names staying;
        std::ranges::set_intersection(split(edit.before), split(edit.after),
                                      std::back_inserter(staying));
        edit.after = list_value(staying);
        if (edit.after != edit.before) losses.push_back(std::move(change));
    }
    batch.is_last = losses.empty() || losses == changes;
    batch.coordinators = losses.empty() ? std::move(changes) : std::move(losses);
    return batch;
}

}  // namespace

std::vector<Changes> accounts_by_depth(const Changes& changes, const DatabaseContents& contents) {
    Records coming;
    for (const auto& change : changes) {
        for (const auto& [key, before, after] : change.edits) {
            if (key == setting::parent) coming[change.record][key] = after;
        }
    }
    std::map<int, Changes> levels;
    for (const auto& change : changes) {
        if (change.record.kind == RecordId::Kind::account)
            levels[depth_of(change.record.name, {&contents.records, &coming})].push_back(change);
    }
    std::vector<Changes> ordered;
    ordered.reserve(levels.size());
    for (auto& [depth, level] : levels) ordered.push_back(std::move(level));
    return ordered;
}

Batch next_batch(const Changes& changes, const DatabaseContents& contents) {
    Batch batch = prerequisites(changes, contents);
    if (batch.adds_cluster || !batch.tres.empty() || !batch.changes.empty()) return batch;

    const auto is_move = [](const Edit& edit) { return edit.key == setting::parent; };
    Changes coordinators;
    for (auto change : changes) {
        if (!change.is_new) std::erase_if(change.edits, is_move);
        if (const auto edit = std::ranges::find(change.edits, setting::coordinators, &Edit::key);
            edit != change.edits.end()) {
            coordinators.push_back({change.record, false, {*edit}});
            change.edits.erase(edit);
        }
        if (change.is_removal) {
            batch.removals.push_back(change);
        } else if (change.is_new || !change.edits.empty()) {
            batch.changes.push_back(change);
        }
    }
    // After a move, slurmdbd queues a copy of the whole tree for slurmctld, which may overwrite
    // later changes. So a move ends its transaction.
    batch.is_last = true;
    for (const auto& level : accounts_by_depth(changes, contents)) {
        for (const auto& change : level) {
            const auto move = std::find_if(change.edits.begin(), change.edits.end(), is_move);
            if (change.is_new || move == change.edits.end()) continue;
            if (batch.moves.empty() || batch.moves[0].edits[0].after == move->after) {
                batch.moves.push_back({change.record, false, {*move}});
            } else {
                batch.is_last = false;
            }
        }
    }
    if (!batch.moves.empty() && !batch.removals.empty()) {
        batch.removals.clear();
        batch.is_last = false;
    }
    if (coordinators.empty()) return batch;
    if (batch.changes.empty() && batch.moves.empty() && batch.removals.empty())
        return coordinator_batch(std::move(coordinators), contents);
    batch.is_last = false;
    return batch;
}

}  // namespace slurmgate
