// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/variables.hpp"

#include "common/decide/evaluation.hpp"
#include "common/decide/fit.hpp"
#include "common/decide/fund_variables.hpp"
#include "common/decide/placement_judge.hpp"
#include "common/job/defaults.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

using expr::Frame;
using expr::Kind;
using expr::Member;
using expr::Record;
using expr::Type;
using expr::Value;

Evaluation& evaluation_of(Frame& frame) { return static_cast<Evaluation&>(frame); }
Type texts() { return Type::list_of(Kind::text); }
FieldSet cluster_facts() { return FieldSet().set(cluster_facts_bit); }

// A member that is read from the evaluation and from the `Object` behind its record.
template <class Object>
Member member(std::string name, Type type, Value (*read)(Evaluation&, const Object&),
              FieldSet inputs = cluster_facts()) {
    return {std::move(name), std::move(type),
            [read](Frame& frame, const Value& record) {
                return read(evaluation_of(frame), *record.object<Object>());
            },
            inputs};
}

// A member of a record that stands for the evaluation itself, such as `user`.
Member member(std::string name, Type type, Value (*read)(Evaluation&),
              FieldSet inputs = cluster_facts()) {
    return {std::move(name), std::move(type),
            [read](Frame& frame, const Value&) { return read(evaluation_of(frame)); }, inputs};
}

template <class Object, class T>
Member member(std::string name, T Object::*data) {
    const Kind kind = Value(T{}).kind();
    return {std::move(name), kind == Kind::list ? texts() : kind,
            [data](Frame&, const Value& record) { return Value(record.object<Object>()->*data); }};
}

Value unknown(Evaluation& evaluation, Kind kind, std::string_view what) {
    evaluation.note(fmt::format("a rule read {}, which is unknown here", what));
    return Value::absent(kind);
}

Value text_or_absent(std::string text) {
    return text.empty() ? Value::absent(Kind::text) : Value(std::move(text));
}

template <class Object>
Value records(Evaluation& evaluation, const std::vector<Object>* objects, std::string_view what) {
    if (objects == nullptr) return unknown(evaluation, Kind::list, what);
    evaluation.spend(objects->size());
    std::vector<Value> items;
    items.reserve(objects->size());
    for (const auto& object : *objects) items.push_back(Value::record(&object));
    return Value(std::move(items));
}

Member pbs_chunks() {
    static const Record chunk{
        "chunk",
        {member("count", &PbsChunk::count), member("ncpus", &PbsChunk::ncpus),
         member("mpiprocs", &PbsChunk::mpiprocs), member("ompthreads", &PbsChunk::ompthreads),
         member("ngpus", &PbsChunk::ngpus),
         member<PbsChunk>("mem", Kind::size,
                          [](Evaluation&, const PbsChunk& one) {
                              return one.mem ? Value(*one.mem) : Value::absent(Kind::size);
                          },
                          {})}};
    return member<Job>("pbs_chunks", Type::list_of(Type::of(chunk)),
                       [](Evaluation& evaluation, const Job& job) {
                           return job.pbs ? records(evaluation, &job.pbs->chunks, "")
                                          : Value::absent(Kind::list);
                       },
                       {});
}

Record job_record(const FundRecords& funds) {
    Record record{
        "job",
        {},
        {{"partition", "use job.partitions, a list: a test of one name is bypassed by -p a,b"},
         {"name", "did you mean 'job_name'?"},
         {"time_limit", "did you mean 'time'?"},
         {"cpus", "did you mean 'cores'?"},
         {"features", "did you mean 'constraint'?"},
         {"work_dir", "did you mean 'chdir'?"},
         {"user", "write user.name"}}};
    for (const auto& field : job_fields()) {
        const bool depends_on_placement = fields_that_placement_decides().test(field.index);
        const auto read = [&field, depends_on_placement](Frame& frame, const Value& job) {
            Evaluation& evaluation = evaluation_of(frame);
            Value value = field.read(*job.object<Job>(), evaluation.facts);
            if (depends_on_placement && job.object<Job>() == &evaluation.job)
                note_reading(evaluation, field, value);
            return value;
        };
        record.members.push_back({field.name, field.type, read, field.reads});
    }
    record.members.push_back(pbs_chunks());
    record.members.push_back(
        {"cost", Type::of(funds.cost), [](Frame&, const Value& job) { return job; }});
    return record;
}

Record user_record() {
    return {
        "user",
        {member("name", Kind::text,
                [](Evaluation& evaluation) { return Value(evaluation.facts.user_name()); }, {}),
         member("groups", texts(),
                [](Evaluation& evaluation) { return Value(evaluation.facts.groups()); }, {}),
         member("accounts", texts(),
                [](Evaluation& evaluation) {
                    const Membership* membership = evaluation.facts.membership();
                    return membership != nullptr
                               ? Value(declared_accounts(evaluation.policy, *membership))
                               : unknown(evaluation, Kind::list, "user.accounts");
                }),
         member("default_account", Kind::text,
                [](Evaluation& evaluation) {
                    return text_or_absent(effective_account({}, evaluation.facts));
                }),
         member(
             "default_qos", Kind::text,
             [](Evaluation& evaluation) {
                 const Job in_account{.account = evaluation.job.account};
                 return text_or_absent(effective_qos(
                     association_of(in_account, evaluation.facts) != nullptr ? in_account : Job(),
                     evaluation.facts));
             },
             field_set({"account"})),
         member("running_cores", Kind::number,
                [](Evaluation& evaluation) {
                    const auto cores = evaluation.facts.running_cores();
                    return cores ? Value(*cores)
                                 : unknown(evaluation, Kind::number, "user.running_cores");
                }),
         member("running_gpus", Kind::number, [](Evaluation& evaluation) {
             const auto gpus = evaluation.facts.running_gpus();
             return gpus ? Value(*gpus) : unknown(evaluation, Kind::number, "user.running_gpus");
         })}};
}

Value budget_of(Evaluation& evaluation) {
    const Account* account =
        evaluation.policy.index->account(effective_account(evaluation.job, evaluation.facts));
    return Value::record(account != nullptr && account->budget ? account : nullptr);
}

// An allocation counts only once `apply` has made its partition.
Value allocation_of(Evaluation& evaluation) {
    const Account* account =
        evaluation.policy.index->account(effective_account(evaluation.job, evaluation.facts));
    if (account == nullptr || !account->allocation) return Value::record(nullptr);
    const Layout* layout = evaluation.facts.layout();
    const bool exists =
        layout != nullptr &&
        find_named(layout->partitions, account->allocation->partition.name) != nullptr;
    return Value::record(exists ? &*account->allocation : nullptr);
}

Record account_record(const FundRecords& funds) {
    static const Record allocation{
        "allocation",
        {member<Allocation>(
             "partition", Kind::text,
             [](Evaluation&, const Allocation& own) { return Value(own.partition.name); }),
         member<Allocation>("bank", Type::of(bank_record()),
                            [](Evaluation&, const Allocation& own) {
                                return Value::record(own.bank ? &own : nullptr);
                            })}};
    const FieldSet reads = field_set({"account"});
    return {
        "account",
        {member(
             "name", Kind::text,
             [](Evaluation& evaluation) {
                 return text_or_absent(effective_account(evaluation.job, evaluation.facts));
             },
             reads),
         member(
             "parent", Kind::text,
             [](Evaluation& evaluation) {
                 return text_or_absent(
                     evaluation.facts.account(effective_account(evaluation.job, evaluation.facts))
                         .value_or(AccountFacts())
                         .parent);
             },
             reads),
         member("allocation", Type::of(allocation), allocation_of, reads),
         member("budget", Type::of(funds.budget), budget_of, reads)}};
}

// The most that any of a partition's nodes has.
template <Kind kind, Count (*amount)(const NodeGroup&)>
Value largest(Evaluation& evaluation, const PartitionFacts& partition) {
    if (partition.nodes.empty())
        return unknown(evaluation, kind, "the size of a partition's nodes");
    Count most = 0;
    for (const auto& group : partition.nodes) most = std::max(most, amount(group));
    return {kind, static_cast<double>(most)};
}

Count cores_of(const NodeGroup& group) { return group.cores; }
Count memory_of(const NodeGroup& group) { return group.memory.mebibytes; }
Count gpus_of(const NodeGroup& group) { return gpu_count(group.gres); }

template <std::optional<Size> PartitionFacts::*setting>
Value size_setting(Evaluation& /*evaluation*/, const PartitionFacts& partition) {
    return partition.*setting ? Value(*(partition.*setting)) : Value::absent(Kind::size);
}

Value node_features(Evaluation& /*evaluation*/, const PartitionFacts& partition) {
    Names features;
    for (const auto& group : partition.nodes) {
        for (const auto& feature : group.features) add_once(features, feature);
    }
    return Value(features);
}

Value gpu_types(Evaluation& /*evaluation*/, const PartitionFacts& partition) {
    Names types;
    for (const auto& group : partition.nodes) {
        for (const auto& gres : group.gres) {
            if (gres.is_gpu() && !gres.type.empty()) add_once(types, gres.type);
        }
    }
    return Value(types);
}

Value fits(Evaluation& evaluation, const PartitionFacts& partition) {
    evaluation.spend(steps_to_fit(evaluation.job));
    return Value(!find_obstacle(evaluation.policy, evaluation.job, partition, evaluation.facts));
}

Value admits(Evaluation& evaluation, const PartitionFacts& partition) {
    evaluation.spend(1 + partition.allow_accounts.size() + partition.allow_groups.size());
    return Value(!access_obstacle(evaluation.job, partition, evaluation.facts));
}

Record partition_record() {
    using Facts = PartitionFacts;
    return {"partition",
            {member("name", &Facts::name),
             member("max_time", &Facts::max_time),
             member<Facts>("default_time", Kind::duration,
                           [](Evaluation&, const Facts& p) {
                               return p.default_time ? Value(*p.default_time)
                                                     : Value(p.max_time).as_default();
                           }),
             member<Facts>("default_mem_per_cpu", Kind::size,
                           size_setting<&Facts::default_mem_per_cpu>),
             member<Facts>("default_mem_per_node", Kind::size,
                           size_setting<&Facts::default_mem_per_node>),
             member("priority_tier", &Facts::priority_tier),
             member("hidden", &Facts::hidden),
             member("allow_accounts", &Facts::allow_accounts),
             member("deny_accounts", &Facts::deny_accounts),
             member("allow_qos", &Facts::allow_qos),
             member("deny_qos", &Facts::deny_qos),
             member("allow_groups", &Facts::allow_groups),
             member<Facts>("nodes", Kind::number,
                           [](Evaluation& evaluation, const Facts& p) {
                               return p.node_count ? Value(*p.node_count)
                                                   : unknown(evaluation, Kind::number,
                                                             "a partition's node count");
                           }),
             member<Facts>("cores", Kind::number,
                           [](Evaluation&, const Facts& p) { return Value(p.total_cores()); }),
             member<Facts>("cores_per_node", Kind::number, largest<Kind::number, cores_of>),
             member<Facts>("mem_per_node", Kind::size, largest<Kind::size, memory_of>),
             member<Facts>("gpus_per_node", Kind::number, largest<Kind::number, gpus_of>),
             member<Facts>("gpu_types", texts(), gpu_types),
             member<Facts>("features", texts(), node_features),
             member<Facts>("idle_cores", Kind::number,
                           [](Evaluation& evaluation, const Facts& p) {
                               const auto cores = evaluation.facts.idle_cores(p.name);
                               return cores ? Value(*cores)
                                            : unknown(evaluation, Kind::number,
                                                      "a partition's idle_cores");
                           }),
             member<Facts>("admits", Kind::boolean, admits, field_set({"account", "qos"})),
             member<Facts>("waiting_jobs", Kind::number,
                           [](Evaluation& evaluation, const Facts& p) {
                               const auto jobs = evaluation.facts.waiting_jobs(p.name);
                               return jobs ? Value(*jobs)
                                           : unknown(evaluation, Kind::number,
                                                     "a partition's waiting_jobs");
                           }),
             member<Facts>("fits", Kind::boolean, fits, fields_that_decide_fit())}};
}

Record cluster_record() {
    using Reservation = ReservationFacts;
    static const Record partition = partition_record();
    static const Record reservation{
        "reservation",
        {member("name", &Reservation::name), member("start", &Reservation::start),
         member("end", &Reservation::end), member("flags", &Reservation::flags),
         member("all_nodes", &Reservation::all_nodes), member("accounts", &Reservation::accounts),
         member("users", &Reservation::users)}};
    return {
        "cluster",
        {member("now", Kind::instant,
                [](Evaluation& evaluation) { return Value(evaluation.facts.now()); }, {}),
         member("default_partition", Kind::text,
                [](Evaluation& evaluation) {
                    return text_or_absent(join(effective_partitions({}, evaluation.facts)));
                }),
         member("qos", texts(),
                [](Evaluation& evaluation) {
                    const Names* names = evaluation.facts.qos_names();
                    return names != nullptr ? Value(*names)
                                            : unknown(evaluation, Kind::list, "cluster.qos");
                }),
         member("partitions", Type::list_of(Type::of(partition)),
                [](Evaluation& evaluation) {
                    const Layout* layout = evaluation.facts.layout();
                    return records(evaluation, layout != nullptr ? &layout->partitions : nullptr,
                                   "cluster.partitions");
                }),
         member("reservations", Type::list_of(Type::of(reservation)), [](Evaluation& evaluation) {
             return records(evaluation, evaluation.facts.reservations(), "cluster.reservations");
         })}};
}

}  // namespace

void define_variables(expr::Scope& scope, const Names& currencies, std::list<Record>& records) {
    const FundRecords funds = add_fund_records(currencies, records);
    const Record& job = records.emplace_back(job_record(funds));
    const Record& account = records.emplace_back(account_record(funds));
    static const Record user = user_record();
    static const Record cluster = cluster_record();
    const auto define = [&](const char* name, Type type, Value (*read)(Evaluation&)) {
        scope.define(name, {std::move(type), {}, [read](Frame& frame) {
                                return read(evaluation_of(frame));
                            }});
    };
    const auto whole_evaluation = [](Evaluation& evaluation) { return Value::record(&evaluation); };
    define("job", Type::of(job),
           [](Evaluation& evaluation) { return Value::record(&evaluation.job); });
    define("asked", Type::of(job),
           [](Evaluation& evaluation) { return Value::record(&evaluation.asked); });
    define("old", Type::of(job), [](Evaluation& evaluation) {
        return Value::record(evaluation.update != nullptr ? &evaluation.update->old : nullptr);
    });
    define("changed", texts(), [](Evaluation& evaluation) {
        return evaluation.update != nullptr ? Value(evaluation.update->changed)
                                            : Value::absent(Kind::list);
    });
    define("caller", Kind::text,
           [](Evaluation& evaluation) { return Value(evaluation.facts.caller_name()); });
    define("user", Type::of(user), whole_evaluation);
    define("account", Type::of(account), whole_evaluation);
    define("cluster", Type::of(cluster), whole_evaluation);
}

}  // namespace slurmgate
