// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "common/expr/type.hpp"
#include "common/job/facts.hpp"
#include "common/job/job.hpp"
#include "common/job/option_values.hpp"

namespace slurmgate {

/// A bit for each field, by its index, and one for the cluster's facts.
using FieldSet = expr::Inputs;
constexpr std::size_t cluster_facts_bit = FieldSet().size() - 1;

/// The steps in which Slurm applies an update, in its order. `decide/update_steps.cpp` says when
/// each can fail.
enum class UpdateStep {
    mcs_label,
    exclude,
    nodelist,
    labels,
    route,
    size,
    time,
    time_min,
    requeue,
    nice,
    node_needs,
    constraint,
    prefer,
    cluster_constraint,
    clusters,
    gres,
    job_name,
    paths,
    wckey,
    ntasks_per_node,
    dependency,
    begin_and_licenses,
    network,
    tres_bind,
    gpu_freq,
    mail,
    reboot,
};

/// What `scontrol update` can do to a field.
struct FieldUpdate {
    /// scontrol's key, or "" if the field has none of its own.
    std::string_view key;
    /// When Slurm applies a user's change; none if it never does.
    std::optional<UpdateStep> step;
    SlurmRelease since;
    bool needs_operator = false;

    /// Whether Slurm acts on the field when an update names it, if only to refuse it.
    bool is_read(SlurmRelease release) const {
        return (step || needs_operator) && release >= since;
    }
    bool is_open_to_users(SlurmRelease release) const {
        return is_read(release) && !needs_operator;
    }
};

/// One thing about a job. The table of these feeds the type checker, the rules' edits, the reading
/// of command lines, the judging of updates, the decision log, the schema and the manual.
struct Field {
    using MaybeValue = std::optional<expr::Value>;

    /// In expressions, as `job.NAME`.
    std::string name;
    /// In `set` and its like: sbatch's long option. Empty if it cannot be set.
    std::string key;
    /// The long option of sbatch, salloc or srun, also of a field that no rule may set.
    std::string option;
    expr::Type type;
    std::string meaning;
    /// What it reads as when absent, where that is more than "", [], 0 or false.
    std::string_view when_absent;

    /// What the request itself says. A derived field has none.
    std::function<MaybeValue(const Job&)> stored;
    /// What a policy reads, if that is not simply `stored`; not present if it is a default.
    std::function<expr::Value(const Job&, Facts&)> effective;
    /// Nullopt clears. Throws EvaluationError for a value that the field cannot hold.
    std::function<void(Job&, const MaybeValue&)> assign;
    /// The plain inverse of `stored`, since a request may hold what no rule may set.
    std::function<void(Job&, const MaybeValue&)> restore;
    /// The kind of value that `assign` takes: text where sbatch takes more, such as `2-4` nodes.
    expr::Kind accepts = expr::Kind::nothing;
    std::function<void(Job&, const expr::Value&)> append;

    /// The value as an option takes it, where that is more than the items of `stored`.
    std::function<std::string(const Job&)> spelling;

    /// Reads the value of `option`, or of scontrol's key, into a job.
    std::function<Result<>(Job&, const typed::Value&)> parse;
    /// These two go by the field's own member of `Job`. A field without one never differs.
    std::function<bool(const Job&, const Job&)> differs = [](const Job&, const Job&) {
        return false;
    };
    std::function<void(const Job& from, Job& to)> copy = [](const Job&, Job&) {};
    /// Whether Slurm's request can hold the job's value. Empty if it can hold any.
    std::function<bool(const Job&, SlurmRelease)> fits;
    /// The first release that has the option.
    SlurmRelease since;
    FieldUpdate update;
    /// In which sbatch passes the value on to the sruns in its script.
    Names variables;

    /// Other spellings of the same wish: `default` yields to them.
    Names alternatives;
    /// The field that already shows a change to this one.
    std::string_view shown_by;

    std::size_t index = 0;
    /// Its own bit, and the cluster's if it needs those facts.
    FieldSet reads;

    /// For messages and logs: the key, or the name if it has none.
    const std::string& label() const { return key.empty() ? name : key; }
    expr::Value read(const Job& job, Facts& facts) const;
    /// What the request says, for people; nullopt if it says nothing.
    std::optional<std::string> as_typed(const Job& job, const TimeZone& zone) const;
    /// Whether the request gives this field or an alternative to it.
    bool is_taken(const Job& job) const;
};

/// The table as written; `job_fields` adds `index` and `reads`.
std::vector<Field> describe_fields();

const std::vector<Field>& job_fields();
/// Some of the fields. They are compared from one short list, since a walk through the whole table
/// would cost each submission a cache miss for each row.
class FieldSubset {
  public:
    explicit FieldSubset(bool (*belongs)(const Field&));
    /// Those whose own members differ.
    std::vector<const Field*> differing(const Job& one, const Job& other) const;

  private:
    std::vector<std::pair<decltype(Field::differs), const Field*>> fields_;
};

const Field& field_named(std::string_view name);
/// By the key of `set`, in any letter case and with `-` or `_`; null if there is none.
const Field* find_settable(std::string_view key);
FieldSet field_set(const Names& names);

/// The stored fields in which two jobs differ.
FieldSet differing_fields(const Job& left, const Job& right);
/// Those, and the derived fields and defaults that differ because of them.
FieldSet differing_readings(const Job& left, const Job& right, Facts& facts);
/// For people: each change once, under the option that a user would type.
std::vector<const Field*> changes_between(const Job& before, const Job& after);

}  // namespace slurmgate
