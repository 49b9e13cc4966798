// SPDX-License-Identifier: GPL-2.0-or-later
// Connecting and reading; writing is in transaction.cpp, and jobs are in job_records.cpp.
#include "cli/accounting/database.hpp"

#include <cerrno>

#include "cli/slurm/libslurm.hpp"

namespace slurmgate {
namespace {

/// PERSIST_FLAG_P_USER_CASE, which `slurmdb_connection_get` returns but no public header names.
constexpr std::uint16_t preserve_case_flag = 0x0008;

std::string text_of(const char* text) { return std::string(bridge::view_of(text)); }

/// Takes the answer of a `slurmdb_*_get`, and visits its records.
template <class Record, class Visit>
Result<> for_each(SlurmList answer, std::string_view what, const Visit& visit) {
    const OwnedList list(answer);
    if (!list) return failure("cannot read the {} from slurmdbd: {}", what, last_slurm_error());
    for (const auto* record : items_of<Record>(list.get())) visit(*record);
    return {};
}

/// Asks for each association's own settings, without what it inherits.
void ask_for_own_settings(slurmdb_assoc_cond_t& condition) {
#if SLURM_VERSION_NUMBER >= SINCE_ASSOCIATION_QUERY_FLAGS
    condition.flags = ASSOC_COND_FLAG_RAW_QOS | ASSOC_COND_FLAG_WOPL;
#else
    condition.with_raw_qos = 1;
    condition.without_parent_limits = 1;
#endif
}

/// A user's default is an account, so mark all of the user's associations with that account,
/// whichever one Slurm has marked.
void spread_default_marks(Records& records) {
    std::set<RecordId> defaults;
    for (const auto& [id, values] : records) {
        if (values.contains(setting::is_default))
            defaults.insert(RecordId::of_user(id.name, id.user));
    }
    for (auto& [id, values] : records) {
        if (defaults.contains(RecordId::of_user(id.name, id.user)))
            values[setting::is_default] = "yes";
    }
}

}  // namespace

Result<Database> Database::connect(const SlurmConf& conf) {
    if (!conf.uses_slurmdbd()) return failure("{}", needs_slurmdbd);
    if (auto started = start_libslurm(); !started) return tl::make_unexpected(started.error());
    Database database;
    std::uint16_t flags = 0;
    errno = 0;
    database.connection_.reset(slurmdb_connection_get(&flags));
    if (!database.connection_ || errno != 0) {
        const auto host = conf.value("AccountingStorageHost");
        return failure("cannot reach slurmdbd on {}: {}", host.empty() ? "localhost" : host,
                       last_slurm_error());
    }
    database.cluster_ = lower(conf.value("ClusterName"));
    database.keeps_user_case_ = (flags & preserve_case_flag) != 0;
    return database;
}

Result<> Database::read_qos(DatabaseContents& contents) {
    slurmdb_qos_cond_t condition{};
    const OwnedList list(slurmdb_qos_get(connection_.get(), &condition));
    if (!list) return failure("cannot read the QOS from slurmdbd: {}", last_slurm_error());
    const auto all = items_of<slurmdb_qos_rec_t>(list.get());
    for (const auto* qos : all)
        contents.numbering.qos[text_of(qos->name)] = std::to_string(qos->id);
    for (const auto* qos : all) {
        contents.records[RecordId::of_qos(text_of(qos->name))] = decode(*qos, contents.numbering);
    }
    return {};
}

Result<> Database::read_associations(DatabaseContents& contents) {
    const auto top = RecordId::of_account("root");
    if (!contents.has_cluster) {
        contents.records[top] = {{setting::qos, "normal"}};
        contents.records[RecordId::of_user("root", "root")] = {{setting::is_default, "yes"}};
        return {};
    }
    Arena arena;
    slurmdb_assoc_cond_t condition{};
    condition.cluster_list = arena.list({cluster_});
    ask_for_own_settings(condition);
    auto done = for_each<slurmdb_assoc_rec_t>(
        slurmdb_associations_get(connection_.get(), &condition), "associations",
        [&](const auto& association) {
            const auto user = text_of(association.user);
            const RecordId id{user.empty() ? RecordId::Kind::account : RecordId::Kind::user,
                              text_of(association.acct), user, text_of(association.partition)};
            contents.records[id] = decode(association, contents.numbering);
            if (user.empty()) contents.records[id].erase(setting::is_default);
            contents.association_ids[id] = std::to_string(association.id);
        });
    if (done && !contents.records.contains(top)) {
        return failure("slurmdbd shows only a part of cluster {}; run this as root or SlurmUser",
                       cluster_);
    }
    return done;
}

Result<> Database::read_users(bool with_coordinators, DatabaseContents& contents,
                              Records& of_accounts) {
    slurmdb_user_cond_t all{};
    all.without_defaults = 1;
    all.with_coords = with_coordinators ? 1 : 0;
    return for_each<slurmdb_user_rec_t>(
        slurmdb_users_get(connection_.get(), &all), "users", [&](const auto& user) {
            const auto name = text_of(user.name);
            contents.users.insert(name);
            if (user.admin_level > SLURMDB_ADMIN_NONE) contents.administrators.insert(name);
            for (const auto* role : items_of<slurmdb_coord_rec_t>(user.coord_accts)) {
                if (role->direct == 0) continue;
                contents.coordinators.insert(name);
                auto& list =
                    of_accounts[RecordId::of_account(text_of(role->name))][setting::coordinators];
                list = list_value(split(list + "," + name));
            }
        });
}

Result<std::map<RecordId, Names>> Database::records_used_by(const Names& clusters,
                                                            const Numbering& numbering) {
    Arena arena;
    slurmdb_assoc_cond_t condition{};
    condition.cluster_list = arena.list(clusters);
    ask_for_own_settings(condition);
    std::map<RecordId, Names> users;
    const auto done = for_each<slurmdb_assoc_rec_t>(
        slurmdb_associations_get(connection_.get(), &condition), "other clusters' associations",
        [&](const auto& association) {
            const auto cluster = text_of(association.cluster);
            add_once(users[RecordId::of_account(text_of(association.acct))], cluster);
            for (const auto& qos : qos_named_in(decode(association, numbering)))
                add_once(users[RecordId::of_qos(qos)], cluster);
        });
    slurmdb_connection_commit(connection_.get(), false);
    return done.map([&] { return users; });
}

Result<DatabaseContents> Database::read(bool with_coordinators) {
    DatabaseContents contents;
    void* const connection = connection_.get();
    slurmdb_tres_cond_t all_tres;
    slurmdb_init_tres_cond(&all_tres, false);
    slurmdb_cluster_cond_t all_clusters;
    slurmdb_init_cluster_cond(&all_clusters, false);
    slurmdb_account_cond_t all_accounts{};

    Records of_accounts;
    const auto note_tres = [&](const slurmdb_tres_rec_t& tres) {
        const auto name = text_of(tres.name);
        contents.numbering.tres[text_of(tres.type) + (name.empty() ? "" : "/" + name)] =
            std::to_string(tres.id);
    };
    auto done =
        for_each<slurmdb_tres_rec_t>(slurmdb_tres_get(connection, &all_tres), "TRES", note_tres);
    if (done) done = read_qos(contents);
    if (done) {
        done = for_each<slurmdb_cluster_rec_t>(slurmdb_clusters_get(connection, &all_clusters),
                                               "clusters", [&](const auto& cluster) {
                                                   const auto name = text_of(cluster.name);
                                                   contents.has_cluster |= name == cluster_;
                                                   if (name == cluster_) return;
                                                   contents.other_clusters.push_back(name);
                                                   if (cluster.control_port != 0)
                                                       contents.running_clusters.push_back(name);
                                               });
    }
    if (done) {
        done = for_each<slurmdb_account_rec_t>(
            slurmdb_accounts_get(connection, &all_accounts), "accounts", [&](const auto& account) {
                const auto name = text_of(account.name);
                contents.accounts.insert(name);
                for (const auto& [key, text] :
                     {std::pair(setting::description, text_of(account.description)),
                      std::pair(setting::organization, text_of(account.organization))}) {
                    if (!text.empty() && text != name)
                        of_accounts[RecordId::of_account(name)][key] = text;
                }
            });
    }
    if (done) done = read_users(with_coordinators, contents, of_accounts);
    if (done) done = read_associations(contents);
    for (auto& [id, values] : of_accounts) {
        if (contents.records.contains(id)) contents.records[id].merge(values);
    }
    spread_default_marks(contents.records);
    // Reading opens a transaction too. End it, or the next read would see the same data again.
    slurmdb_connection_commit(connection, false);
    return done.map([&] { return std::move(contents); });
}

Result<Names> Database::qos_names() {
    DatabaseContents contents;
    const auto done = read_qos(contents);
    slurmdb_connection_commit(connection_.get(), false);
    Names names;
    for (const auto& [name, id] : contents.numbering.qos) names.push_back(name);
    return done.map([&] { return names; });
}

}  // namespace slurmgate
