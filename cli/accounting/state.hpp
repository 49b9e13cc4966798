// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/text.hpp"
#include "common/policy/currencies.hpp"

// The accounting database as plain values, so that what a policy wants and what a cluster has can
// be compared.
namespace slurmgate {

/// The account at the top of the tree, and its user.
inline const std::string root_name = "root";

/// The settings that a policy governs, by sacctmgr's names. `A/b` is the part `b` of setting `A`.
namespace setting {
constexpr const char* priority = "Priority";
constexpr const char* max_wall = "MaxWall";
constexpr const char* usage_factor = "UsageFactor";
constexpr const char* preempt = "Preempt";
constexpr const char* no_decay = "Flags/NoDecay";
constexpr const char* cores_per_account = "MaxTRESPerAccount/cpu";
constexpr const char* cores = "GrpTRES/cpu";
inline std::string minutes_of(const std::string& currency) {
    return "GrpTRESMins/" + counted_tres(currency);
}
/// "" is root.
constexpr const char* parent = "Parent";
constexpr const char* shares = "Fairshare";
constexpr const char* qos = "QOS";
constexpr const char* default_qos = "DefaultQOS";
/// At 0, it closes the association of someone who has left the account's groups.
constexpr const char* submitted = "GrpSubmitJobs";
constexpr const char* coordinators = "Coordinators";
constexpr const char* is_default = "IsDefault";
/// For both, "" is the record's own name.
constexpr const char* description = "Description";
constexpr const char* organization = "Organization";
}  // namespace setting

/// A QOS, an account's association, or a user's association with an account.
struct RecordId {
    enum class Kind { qos, account, user };

    Kind kind = Kind::qos;
    /// Of the QOS or the account.
    std::string name;
    std::string user;
    /// Of a user's association that holds in one partition only.
    std::string partition;

    static RecordId of_qos(const std::string& name) { return {Kind::qos, name}; }
    static RecordId of_account(const std::string& name) { return {Kind::account, name}; }
    static RecordId of_user(const std::string& account, const std::string& user) {
        return {Kind::user, account, user};
    }

    /// `qos short`, `user ana in grp1`.
    std::string to_text() const;

    auto operator<=>(const RecordId&) const = default;
};

/// Each value has one spelling, so equal settings are equal text. "" is Slurm's default: no limit,
/// or whatever the parent account has.
using Values = std::map<std::string, std::string>;
using Records = std::map<RecordId, Values>;

std::string value_of(const Values& values, const std::string& key);
std::string value_in(const Records& records, const RecordId& id, const std::string& key);
/// False for an empty list, and for one such as `+a,-b`, which only adjusts what is inherited.
inline bool is_own_list(const std::string& list) {
    return !list.empty() && list.find_first_of("+-") != 0;
}
/// The association, then each above it.
std::vector<RecordId> lineage(const Records& records, const RecordId& id);
/// The QOS that an association has, with what it inherits.
Names usable_qos(const Records& records, const RecordId& id);
/// The QOS that its jobs get if they name none, or "".
std::string implied_default_qos(const Records& records, const RecordId& id);
/// The QOS that a record's settings name.
Names qos_named_in(const Values& values);
/// The one spelling of a list of names, and of a factor.
std::string list_value(Names names);
std::string factor_value(double factor);

struct Edit {
    std::string key;
    std::string before;
    std::string after;

    /// `Key=after` on what is new, else `Key before -> after`.
    std::string to_text(bool is_new) const;

    auto operator<=>(const Edit&) const = default;
};

/// By key, each with `from` and `to`.
Json edits_to_json(const std::vector<Edit>& edits);

struct Change {
    RecordId record;
    bool is_new = false;
    std::vector<Edit> edits;
    bool is_removal = false;

    /// `+ qos short: MaxWall=2:00:00`, `~ account grp1: Fairshare 20 -> 30`.
    std::string to_text() const;

    bool operator==(const Change&) const = default;
};

using Changes = std::vector<Change>;

/// What turns `actual` into `wanted`. Records and keys that `wanted` lacks are left alone.
Changes difference(const Records& wanted, const Records& actual);

/// The records once the changes are made.
Records changed_by(const Changes& changes, Records records);

/// How far below root an account is, where the later of the `states` overrule the earlier.
int depth_of(std::string account, const std::vector<const Records*>& states);

/// A QOS that would preempt itself, through any others, if all the `states` held at once; or "".
std::string preemption_loop(const std::vector<const Records*>& states);

}  // namespace slurmgate
