// SPDX-License-Identifier: GPL-2.0-or-later
// Writing to the database, in as few requests as slurmdbd allows.
#include <cerrno>
#include <set>

#include "cli/accounting/batches.hpp"
#include "cli/accounting/database.hpp"
#include "cli/slurm/libslurm.hpp"

namespace slurmgate {
namespace {

using Kind = RecordId::Kind;

Result<> added(int status, std::string_view what) {
    if (status == SLURM_SUCCESS) return {};
    return failure("slurmdbd refused to add {}: {}", what,
                   status == SLURM_ERROR ? last_slurm_error() : slurm_strerror(status));
}

/// Takes the answer of a `slurmdb_*_modify`.
Result<> modified(SlurmList answer, const RecordId& record) {
    const int error = errno;
    const OwnedList list(answer);
    // The list may also hold the names of the records that stood in the way.
    if (list && error != ESLURM_INVALID_QOS && slurm_list_count(list.get()) > 0) return {};
    return failure("slurmdbd refused to change {}: {}", record.to_text(), slurm_strerror(error));
}

/// Takes the answer of a `slurmdb_*_remove`, whose list may also name what stood in the way.
Result<> removed(SlurmList answer, std::string_view what) {
    const int error = errno;
    const OwnedList list(answer);
    const bool refused =
        error == ESLURM_JOBS_RUNNING_ON_ASSOC || error == ESLURM_NO_REMOVE_DEFAULT_ACCOUNT;
    if (list && !refused && slurm_list_count(list.get()) > 0) return {};
    return failure("slurmdbd refused to remove {}: {}", what, slurm_strerror(error));
}

/// Drops the edits that belong to the account's record and not to its association.
std::vector<Edit> association_edits(std::vector<Edit> edits) {
    std::erase_if(edits, [](const Edit& edit) {
        return edit.key == setting::description || edit.key == setting::organization ||
               edit.key == setting::coordinators;
    });
    return edits;
}

class Transaction {
  public:
    Transaction(void* connection, const std::string& cluster, const DatabaseContents& contents)
        : connection_(connection),
          cluster_(cluster),
          contents_(contents),
          numbering_(contents.numbering) {}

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

    Result<> add_qos(const Changes& changes) {
        std::deque<slurmdb_qos_rec_t> records;
        for (const auto& change : changes) {
            if (!change.is_new || change.record.kind != Kind::qos) continue;
            auto& record = records.emplace_back();
            if (auto done = encode(change.edits, numbering_, arena_, record); !done) return done;
            record.flags = static_cast<decltype(record.flags)>(record.flags & QOS_FLAG_BASE);
            record.name = arena_.text(change.record.name);
            if (record.description == nullptr) record.description = record.name;
        }
        if (records.empty()) return {};
        auto done = added(slurmdb_qos_add(connection_, arena_.list_of(records)), "the QOS");
        if (!done) return done;
        slurmdb_qos_cond_t all{};
        const OwnedList list(slurmdb_qos_get(connection_, &all));
        for (const auto* qos : items_of<slurmdb_qos_rec_t>(list.get()))
            numbering_.qos[qos->name] = std::to_string(qos->id);
        return {};
    }

    Result<> modify_qos(const Changes& changes) {
        for (const auto& change : changes) {
            if (change.is_new || change.record.kind != Kind::qos) continue;
            // One request can add flags or take them away, but not both.
            std::map<bool, std::vector<Edit>> requests;
            for (const auto& edit : change.edits)
                requests[edit.key.starts_with("Flags/") && edit.after.empty()].push_back(edit);
            for (const auto& [takes_flags, edits] : requests) {
                slurmdb_qos_cond_t condition{};
                condition.name_list = arena_.list({change.record.name});
                slurmdb_qos_rec_t record;
                auto done = encode(edits, numbering_, arena_, record).and_then([&] {
                    errno = 0;
                    return modified(slurmdb_qos_modify(connection_, &condition, &record),
                                    change.record);
                });
                if (!done) return done;
            }
        }
        return {};
    }

    Result<> label_accounts(const Changes& changes) {
        for (const auto& change : changes) {
            if (change.record.kind != Kind::account ||
                !contents_.accounts.contains(change.record.name))
                continue;
            slurmdb_account_rec_t record{};
            set_labels(change, record);
            if (record.description == nullptr && record.organization == nullptr) continue;
            slurmdb_assoc_cond_t names{};
            names.acct_list = arena_.list({change.record.name});
            slurmdb_account_cond_t condition{};
            condition.assoc_cond = &names;
            errno = 0;
            auto done =
                modified(slurmdb_accounts_modify(connection_, &condition, &record), change.record);
            if (!done) return done;
        }
        return {};
    }

    /// One request for all the associations that get the same values.
    Result<> modify_associations(const Changes& changes, Kind kind) {
        std::map<std::vector<Edit>, std::vector<RecordId>> batches;
        for (const auto& change : changes) {
            if (change.is_new || change.record.kind != kind) continue;
            auto edits = association_edits(change.edits);
            for (auto& edit : edits) edit.before.clear();
            if (!edits.empty()) batches[edits].push_back(change.record);
        }
        for (const auto& [edits, members] : batches) {
            Names ids;
            for (const auto& member : members) ids.push_back(contents_.association_ids.at(member));
            slurmdb_assoc_cond_t condition{};
            condition.cluster_list = arena_.list({cluster_});
            condition.id_list = arena_.list(ids);
            // No list means accounts, and an empty one users.
            if (kind == Kind::user) condition.user_list = arena_.list({});
            slurmdb_assoc_rec_t record;
            auto done = encode(edits, numbering_, arena_, record);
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
        for (const auto& change : changes) {
            const auto& id = change.record;
            if (id.kind != Kind::account || contents_.accounts.contains(id.name)) continue;
            auto& record = records.emplace_back();
            record.name = record.description = record.organization = arena_.text(id.name);
            set_labels(change, record);
        }
        if (records.empty()) return {};
        return added(slurmdb_accounts_add(connection_, arena_.list_of(records)), "the accounts");
    }

    Result<> add_users(const Changes& changes, const Names& without_account) {
        std::deque<slurmdb_user_rec_t> records;
        std::map<std::string, std::string> default_accounts;
        for (const auto& [id, is_new, edits, is_removal] : changes) {
            if (id.kind != Kind::user || contents_.users.contains(id.user)) continue;
            if (!default_accounts.contains(id.user) ||
                contains(edits, Edit{setting::is_default, "", "yes"}))
                default_accounts[id.user] = id.name;
        }
        for (const auto& user : without_account) default_accounts.try_emplace(user);
        for (const auto& [user, account] : default_accounts) {
            auto& record = records.emplace_back();
            record.name = arena_.text(user);
            if (!account.empty()) record.default_acct = arena_.text(account);
            record.admin_level = SLURMDB_ADMIN_NONE;
        }
        if (records.empty()) return {};
        return added(slurmdb_users_add(connection_, arena_.list_of(records)), "the users");
    }

    Result<> add_associations(const Changes& changes, Kind kind) {
        std::deque<slurmdb_assoc_rec_t> records;
        for (const auto& [id, is_new, edits, is_removal] : changes) {
            if (!is_new || id.kind != kind) continue;
            auto& record = records.emplace_back();
            if (auto done = encode(association_edits(edits), numbering_, arena_, record); !done)
                return done;
            enrolled_.insert(id.user);
            record.cluster = arena_.text(cluster_);
            record.acct = arena_.text(id.name);
            if (kind == Kind::user) record.user = arena_.text(id.user);
            if (!id.partition.empty()) record.partition = arena_.text(id.partition);
            if (kind == Kind::account && record.parent_acct == nullptr)
                record.parent_acct = arena_.text("root");
        }
        if (records.empty()) return {};
        return added(slurmdb_associations_add(connection_, arena_.list_of(records)),
                     kind == Kind::user ? "the users' associations" : "the accounts' associations");
    }

    /// Each request gives slurmdbd's cache a user's whole list, and those of one transaction may
    /// arrive in any order. So a user gets one request.
    Result<> change_coordinators(const Changes& changes) {
        // The accounts, by user and by whether the user gains the role.
        std::map<std::pair<std::string, bool>, Names> requests;
        for (const auto& change : changes) {
            const Names before = split(change.edits.front().before);
            const Names after = split(change.edits.front().after);
            Names users;
            std::ranges::set_symmetric_difference(before, after, std::back_inserter(users));
            for (const auto& user : users)
                requests[{user, contains(after, user)}].push_back(change.record.name);
        }
        for (const auto& [request, accounts] : requests) {
            const auto& [user, gains] = request;
            const auto what = fmt::format("{} as a coordinator of {}", user, first_few(accounts));
            slurmdb_assoc_cond_t names{};
            names.user_list = arena_.list({user});
            slurmdb_user_cond_t users{};
            users.assoc_cond = &names;
            errno = 0;
            auto done =
                gains ? added(slurmdb_coord_add(connection_, arena_.list(accounts), &users), what)
                      : removed(slurmdb_coord_remove(connection_, arena_.list(accounts), &users),
                                what);
            if (!done) return done;
        }
        return {};
    }

    /// Clears the old QOS list first, since slurmdbd would add an entry such as `+a` to it.
    Result<> clear_adjusted_lists(const Changes& changes) {
        Changes clearings;
        for (const auto& change : changes) {
            for (const auto& [key, before, after] : change.edits) {
                if (key == setting::qos && !before.empty() && !after.empty() && !is_own_list(after))
                    clearings.push_back({change.record, false, {{key, before, ""}}});
            }
        }
        return modify_associations(clearings, Kind::user);
    }

    /// slurmdbd refuses a request that holds both default and other associations, even of different
    /// users.
    Result<> remove_associations(const Changes& removals) {
        const auto leaving = leaving_users(removals);
        Names others;
        Names defaults;
        Names accounts;
        for (const auto& removal : removals) {
            const RecordId& id = removal.record;
            if (id.kind == Kind::qos) continue;
            const bool is_default =
                leaving.contains(id.user) && contents_.records.at(id).contains(setting::is_default);
            (id.kind == Kind::account ? accounts
             : is_default             ? defaults
                                      : others)
                .push_back(contents_.association_ids.at(id));
        }
        return remove_by_id(others).and_then([&] { return remove_by_id(defaults); }).and_then([&] {
            return remove_by_id(accounts);
        });
    }

    /// The users who lose their last association.
    std::set<std::string> leaving_users(const Changes& removals) const {
        std::set<RecordId> gone;
        std::set<std::string> users;
        for (const auto& removal : removals) {
            gone.insert(removal.record);
            if (removal.record.kind == Kind::user) users.insert(removal.record.user);
        }
        for (const auto& [id, values] : contents_.records) {
            if (!gone.contains(id)) users.erase(id.user);
        }
        std::erase_if(users, [&](const auto& user) { return enrolled_.contains(user); });
        return users;
    }

    Result<> remove_by_id(const Names& ids) {
        if (ids.empty()) return {};
        slurmdb_assoc_cond_t condition{};
        condition.cluster_list = arena_.list({cluster_});
        condition.id_list = arena_.list(ids);
        errno = 0;
        return removed(slurmdb_associations_remove(connection_, &condition), "the associations");
    }

    /// The users and accounts that have lost their last association.
    Result<> remove_leftovers(const Changes& removals) {
        if (!contents_.other_clusters.empty()) return {};
        Names accounts;
        for (const auto& removal : removals) {
            if (removal.record.kind == Kind::account) accounts.push_back(removal.record.name);
        }
        auto users = leaving_users(removals);
        std::erase_if(users, [&](const auto& user) {
            return contents_.administrators.contains(user) || contents_.coordinators.contains(user);
        });
        if (!users.empty()) {
            slurmdb_assoc_cond_t names{};
            names.user_list = arena_.list({users.begin(), users.end()});
            slurmdb_user_cond_t condition{};
            condition.assoc_cond = &names;
            errno = 0;
            auto done = removed(slurmdb_users_remove(connection_, &condition), "the users");
            if (!done) return done;
        }
        if (accounts.empty()) return {};
        slurmdb_assoc_cond_t names{};
        names.acct_list = arena_.list(accounts);
        slurmdb_account_cond_t condition{};
        condition.assoc_cond = &names;
        errno = 0;
        return removed(slurmdb_accounts_remove(connection_, &condition), "the accounts");
    }

    Result<> remove_qos(const Changes& removals) {
        Names names;
        for (const auto& removal : removals) {
            if (removal.record.kind == Kind::qos) names.push_back(removal.record.name);
        }
        if (names.empty()) return {};
        slurmdb_qos_cond_t condition{};
        condition.name_list = arena_.list(names);
        errno = 0;
        return removed(slurmdb_qos_remove(connection_, &condition), "QOS " + join(names));
    }

  private:
    void set_labels(const Change& change, slurmdb_account_rec_t& record) {
        for (const auto& [key, before, after] : change.edits) {
            char* const text = arena_.text(after.empty() ? change.record.name : after);
            if (key == setting::description) record.description = text;
            if (key == setting::organization) record.organization = text;
        }
    }

    void* connection_;
    const std::string& cluster_;
    const DatabaseContents& contents_;
    Numbering numbering_;
    std::set<std::string> enrolled_;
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

Result<> Database::commit(const Changes& all, const DatabaseContents& contents,
                          const std::function<void(std::string)>& announce) {
    const Batch batch = next_batch(all, contents);
    const Changes& changes = batch.changes;
    Transaction transaction(connection_.get(), cluster_, contents);
    Result<> done;
    announce("writing the QOS");
    if (batch.adds_cluster) done = transaction.add_cluster();
    if (done) done = transaction.add_tres(batch.tres);
    if (done) done = transaction.add_qos(changes);
    if (done) done = transaction.modify_qos(changes);
    announce("writing the accounts");
    if (done) done = transaction.add_accounts(changes);
    if (done) done = transaction.label_accounts(changes);
    for (const auto& level : accounts_by_depth(changes, contents)) {
        if (done) done = transaction.modify_associations(level, Kind::account);
        if (done) done = transaction.add_associations(level, Kind::account);
    }
    announce("writing the users");
    if (done) done = transaction.add_users(changes, batch.users);
    if (done) done = transaction.add_associations(changes, Kind::user);
    if (done) done = transaction.clear_adjusted_lists(changes);
    if (done) done = transaction.modify_associations(changes, Kind::user);
    if (done) done = transaction.modify_associations(batch.moves, Kind::account);
    if (done) done = transaction.change_coordinators(batch.coordinators);
    if (!batch.removals.empty()) announce("removing " + counted(batch.removals.size(), "record"));
    if (done) done = transaction.remove_associations(batch.removals);
    if (done) done = transaction.remove_leftovers(batch.removals);
    if (done) done = transaction.remove_qos(batch.removals);
    announce("committing");
    return conclude(done);
}

}  // namespace slurmgate
