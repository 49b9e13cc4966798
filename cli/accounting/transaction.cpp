// SPDX-License-Identifier: GPL-2.0-or-later
// Writing to the database, in as few requests as slurmdbd allows.
#include <cerrno>

#include "cli/accounting/database.hpp"
#include "cli/cluster/libslurm.hpp"

namespace slurmgate {
namespace {

using Kind = RecordId::Kind;

Result<> added(int status, std::string_view what) {
    if (status == SLURM_SUCCESS) return {};
    return failure("slurmdbd refused to add {}: {}", what,
                   status == SLURM_ERROR ? last_slurm_error() : slurm_strerror(status));
}

/// Takes the answer of a `slurmdb_*_modify`.
Result<> modified(ListHandle answer, const RecordId& record) {
    const int error = errno;
    const SlurmList list(answer);
    // The list may also hold the names of the records that stood in the way.
    if (list && error != ESLURM_INVALID_QOS && slurm_list_count(list.get()) > 0) return {};
    return failure("slurmdbd refused to change {}: {}", record.to_text(), slurm_strerror(error));
}

/// slurmdbd looks for a preemption loop among the committed lists. So when preemption is turned
/// around, the old victims have to be let go in an earlier transaction.
Changes victims_to_release(const Changes& changes, const Snapshot& snapshot) {
    Records coming;
    Changes releases;
    for (const auto& change : changes) {
        for (const auto& [key, before, after] : change.edits) {
            if (key != setting::preempt) continue;
            coming[change.record][key] = after;
            const auto staying = split(after);
            auto kept = split(before);
            if (std::erase_if(kept, [&](const auto& name) { return !contains(staying, name); }) >
                0) {
                releases.push_back({change.record, false, {{key, before, list_value(kept)}}});
            }
        }
    }
    return preemption_loop({&snapshot.records, &coming}).empty() ? Changes() : releases;
}

/// The changes to accounts, from the top of the coming tree down. In that order each parent exists
/// and is in its place, so no move makes a loop.
std::map<int, Changes> accounts_by_depth(const Changes& changes, const Snapshot& snapshot) {
    Records coming;
    for (const auto& change : changes) {
        for (const auto& [key, before, after] : change.edits) {
            if (key == setting::parent) coming[change.record][key] = after;
        }
    }
    std::map<int, Changes> levels;
    for (const auto& change : changes) {
        if (change.record.kind == Kind::account)
            levels[depth_of(change.record.name, {&snapshot.records, &coming})].push_back(change);
    }
    return levels;
}

class Transaction {
  public:
    Transaction(void* connection, const std::string& cluster, const Snapshot& snapshot)
        : connection_(connection), cluster_(cluster), snapshot_(snapshot) {}

    Result<> add_cluster() {
        std::deque<slurmdb_cluster_rec_t> records(1);
        slurmdb_init_cluster_rec(&records.back(), false);
        records.back().name = arena_.text(cluster_);
        return added(slurmdb_clusters_add(connection_, arena_.list_of(records)),
                     "cluster " + cluster_);
    }

    Result<> add_tres(const Names& names) {
        if (names.empty()) return {};
        std::deque<slurmdb_tres_rec_t> records;
        for (const auto& name : names) {
            const auto slash = name.find('/');
            auto& record = records.emplace_back();
            record.type = arena_.text(name.substr(0, slash));
            if (slash != name.npos) record.name = arena_.text(name.substr(slash + 1));
        }
        return added(slurmdb_tres_add(connection_, arena_.list_of(records)), "TRES " + join(names));
    }

    Result<> add_qos(const Names& names) {
        if (names.empty()) return {};
        std::deque<slurmdb_qos_rec_t> records;
        for (const auto& name : names) {
            auto& record = records.emplace_back();
            slurmdb_init_qos_rec(&record, false, NO_VAL);
            record.name = record.description = arena_.text(name);
        }
        return added(slurmdb_qos_add(connection_, arena_.list_of(records)), "QOS " + join(names));
    }

    Result<> modify_qos(const Changes& changes) {
        for (const auto& change : changes) {
            if (change.record.kind != Kind::qos) continue;
            slurmdb_qos_cond_t condition{};
            condition.name_list = arena_.list({change.record.name});
            slurmdb_qos_rec_t record;
            auto done = encode(change.edits, snapshot_.numbering, arena_, record).and_then([&] {
                errno = 0;
                return modified(slurmdb_qos_modify(connection_, &condition, &record),
                                change.record);
            });
            if (!done) return done;
        }
        return {};
    }

    /// One request for all the associations that get the same values.
    Result<> modify_associations(const Changes& changes, Kind kind) {
        std::map<std::vector<Edit>, std::vector<RecordId>> batches;
        for (const auto& change : changes) {
            if (change.is_new || change.record.kind != kind) continue;
            auto edits = change.edits;
            for (auto& edit : edits) edit.before.clear();
            batches[edits].push_back(change.record);
        }
        for (const auto& [edits, members] : batches) {
            Names ids;
            for (const auto& member : members) ids.push_back(snapshot_.association_ids.at(member));
            slurmdb_assoc_cond_t condition{};
            condition.cluster_list = arena_.list({cluster_});
            condition.id_list = arena_.list(ids);
            // No list means accounts, and an empty one users.
            if (kind == Kind::user) condition.user_list = arena_.list({});
            slurmdb_assoc_rec_t record;
            auto done = encode(edits, snapshot_.numbering, arena_, record);
            if (!done) return done;
            errno = 0;
            done = modified(slurmdb_associations_modify(connection_, &condition, &record),
                            members.front());
            if (!done) return done;
        }
        return {};
    }

    Result<> add_accounts(const Changes& changes) {
        std::deque<slurmdb_account_rec_t> records;
        for (const auto& [id, is_new, edits] : changes) {
            if (id.kind != Kind::account || snapshot_.accounts.contains(id.name)) continue;
            auto& record = records.emplace_back();
            record.name = record.description = record.organization = arena_.text(id.name);
        }
        if (records.empty()) return {};
        return added(slurmdb_accounts_add(connection_, arena_.list_of(records)), "the accounts");
    }

    Result<> add_users(const Changes& changes) {
        std::deque<slurmdb_user_rec_t> records;
        for (const auto& [id, is_new, edits] : changes) {
            const bool is_default = contains(edits, Edit{setting::is_default, "", "yes"});
            if (id.kind != Kind::user || !is_default || snapshot_.users.contains(id.user)) continue;
            auto& record = records.emplace_back();
            record.name = arena_.text(id.user);
            record.default_acct = arena_.text(id.name);
            record.admin_level = SLURMDB_ADMIN_NONE;
        }
        if (records.empty()) return {};
        return added(slurmdb_users_add(connection_, arena_.list_of(records)), "the users");
    }

    Result<> add_associations(const Changes& changes, Kind kind) {
        std::deque<slurmdb_assoc_rec_t> records;
        for (const auto& [id, is_new, edits] : changes) {
            if (!is_new || id.kind != kind) continue;
            auto& record = records.emplace_back();
            if (auto done = encode(edits, snapshot_.numbering, arena_, record); !done) return done;
            record.cluster = arena_.text(cluster_);
            record.acct = arena_.text(id.name);
            if (kind == Kind::user) record.user = arena_.text(id.user);
            if (kind == Kind::account && record.parent_acct == nullptr)
                record.parent_acct = arena_.text("root");
        }
        if (records.empty()) return {};
        return added(slurmdb_associations_add(connection_, arena_.list_of(records)),
                     kind == Kind::user ? "the users' associations" : "the accounts' associations");
    }

  private:
    void* connection_;
    const std::string& cluster_;
    const Snapshot& snapshot_;
    Arena arena_;
};

}  // namespace

Result<> Database::conclude(const Result<>& steps) {
    // Slurm would commit the rest after a failed step, and report success.
    const int status = slurmdb_connection_commit(connection_.get(), steps.has_value());
    if (!steps) return failure("{}; the transaction was rolled back", steps.error());
    if (status != SLURM_SUCCESS)
        return failure("slurmdbd did not commit: {}", slurm_strerror(status));
    return {};
}

Result<bool> Database::prepare(const Changes& changes, const Snapshot& snapshot) {
    Names tres;
    Names qos;
    for (const auto& change : changes) {
        if (change.is_new && change.record.kind == Kind::qos) qos.push_back(change.record.name);
        for (const auto& edit : change.edits) {
            const auto name = tres_of(edit.key);
            if (!name.empty() && !snapshot.numbering.tres.contains(name)) add_once(tres, name);
        }
    }
    const auto releases = victims_to_release(changes, snapshot);
    if (snapshot.has_cluster && tres.empty() && qos.empty() && releases.empty()) return false;
    Transaction transaction(connection_.get(), cluster_, snapshot);
    Result<> done;
    if (!snapshot.has_cluster) done = transaction.add_cluster();
    if (done) done = transaction.add_tres(tres);
    if (done) done = transaction.add_qos(qos);
    if (done) done = transaction.modify_qos(releases);
    return conclude(done).map([] { return true; });
}

Result<> Database::commit(const Changes& changes, const Snapshot& snapshot) {
    Transaction transaction(connection_.get(), cluster_, snapshot);
    auto done = transaction.modify_qos(changes);
    if (done) done = transaction.add_accounts(changes);
    for (const auto& [depth, level] : accounts_by_depth(changes, snapshot)) {
        if (done) done = transaction.modify_associations(level, Kind::account);
        if (done) done = transaction.add_associations(level, Kind::account);
    }
    if (done) done = transaction.add_users(changes);
    if (done) done = transaction.add_associations(changes, Kind::user);
    if (done) done = transaction.modify_associations(changes, Kind::user);
    return conclude(done);
}

}  // namespace slurmgate
