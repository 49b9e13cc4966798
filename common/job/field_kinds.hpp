// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/fields.hpp"

// The kinds of row that the field table is made of.
namespace slurmgate {

/// One row, which each call refines.
class Row {
  public:
    /// A field that reads and writes one member of the job.
    Row(std::string name, std::string Job::*member, std::string_view meaning);
    Row(std::string name, NodeList Job::*member, std::string_view meaning);
    Row(std::string name, Names Job::*member, std::string_view meaning);
    Row(std::string name, GresList Job::*member, std::string_view meaning);
    Row(std::string name, Licenses Job::*member, std::string_view meaning);
    Row(std::string name, bool Job::*member, std::string_view meaning);
    template <class T>
    Row(std::string name, std::optional<T> Job::*member, std::string_view meaning);

    /// The count of GPUs in one of the job's resource lists.
    static Row gpus(std::string name, GresList Job::*member, std::string_view meaning);
    /// A flag for one way of sharing nodes.
    static Row sharing(std::string name, Sharing way, std::string_view meaning);
    /// Whether the job's licences are a choice.
    static Row license_choice(std::string name, std::string_view meaning);
    static Row derived(std::string name, expr::Type type, std::string_view meaning,
                       std::function<expr::Value(const Job&, Facts&)> value);

    Row& key(std::string key);
    Row& read_only();
    Row& when_absent(std::string_view words, std::function<expr::Value(const Job&, Facts&)> value);
    Row& reads_as(std::function<expr::Value(const Job&, Facts&)> value);
    /// Runs after each assignment, to keep the job consistent.
    Row& then(std::function<void(Job&)> mend);
    /// A task count that follows from the nodes goes on following them.
    Row& scaling_tasks();
    Row& assigned_by(expr::Kind accepts,
                     std::function<void(Job&, const Field::MaybeValue&)> assign);
    Row& appended_by(std::function<void(Job&, const expr::Value&)> append);
    /// Reading it may ask for the cluster's facts.
    Row& needs_cluster();
    Row& alternatives(Names names);
    Row& shown_by(std::string_view name);

    /// In place of the reader that goes with the member's type. Null if no option sets the field.
    Row& parsed_by(std::function<Result<>(Job&, const typed::Value&)> parse);
    /// The most that Slurm's field holds. For a count it is otherwise that of 16 bits.
    Row& at_most(Count largest);
    Row& fits_if(std::function<bool(const Job&, SlurmRelease)> fits);
    /// A row of the table of releases.
    Row& since(SlurmRelease release);
    /// `scontrol update KEY=` changes it, in that step, from that release on.
    Row& updated_by(std::string_view key, UpdateStep step, SlurmRelease since = {});
    /// Slurm lets only an operator change it.
    Row& updated_by_operators(std::string_view key);
    /// It travels in the job's environment, which an update leaves as it is.
    Row& in_environment();
    Row& exported_as(Names variables);

    operator Field() const { return field_; }

  private:
    Row(std::string name, expr::Type type, std::string_view meaning);
    template <class Member>
    void owns(Member Job::*member);

    Field field_;
};

/// The second half of the table.
std::vector<Field> tuning_fields();

/// Rounds up, and refuses what Slurm's fields cannot hold.
Count to_count(const expr::Value& value);

/// The value of a Result, or its failure as an EvaluationError.
template <class T>
T or_throw(Result<T> result) {
    if (!result) throw expr::EvaluationError(result.error());
    return *std::move(result);
}

}  // namespace slurmgate
