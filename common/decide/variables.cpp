// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/variables.hpp"

#include <limits>

#include "common/decide/evaluation.hpp"
#include "common/decide/fit.hpp"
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

Scene& scene_of(Frame& frame) { return static_cast<Scene&>(frame); }
Type texts() { return Type::list_of(Kind::text); }
FieldSet cluster_facts() { return FieldSet().set(cluster_facts_bit); }

// A member that is read from the scene and from the `Object` behind its record.
template <class Object>
Member member(std::string name, Type type, Value (*read)(Scene&, const Object&),
              FieldSet inputs = cluster_facts()) {
    return {std::move(name), std::move(type),
            [read](Frame& frame, const Value& record) {
                return read(scene_of(frame), *record.object<Object>());
            },
            inputs};
}

// A member of a record that stands for the scene itself, such as `user`.
Member member(std::string name, Type type, Value (*read)(Scene&),
              FieldSet inputs = cluster_facts()) {
    return {std::move(name), std::move(type),
            [read](Frame& frame, const Value&) { return read(scene_of(frame)); }, inputs};
}

template <class Object, class T>
Member member(std::string name, T Object::*data) {
    const Kind kind = Value(T{}).kind();
    return {std::move(name), kind == Kind::list ? texts() : kind,
            [data](Frame&, const Value& record) { return Value(record.object<Object>()->*data); }};
}

Value unknown(Scene& scene, Kind kind, std::string_view what) {
    scene.note(fmt::format("a rule read {}, which is unknown here", what));
    return Value::absent(kind);
}

Value text_or_absent(std::string text) {
    return text.empty() ? Value::absent(Kind::text) : Value(std::move(text));
}

template <class Object>
Value records(Scene& scene, const std::vector<Object>* objects, std::string_view what) {
    if (objects == nullptr) return unknown(scene, Kind::list, what);
    scene.spend(objects->size());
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
                          [](Scene&, const PbsChunk& one) {
                              return one.mem ? Value(*one.mem) : Value::absent(Kind::size);
                          },
                          {})}};
    return member<Job>("pbs_chunks", Type::list_of(Type::of(chunk)),
                       [](Scene& scene, const Job& job) {
                           return job.pbs ? records(scene, &job.pbs->chunks, "")
                                          : Value::absent(Kind::list);
                       },
                       {});
}

Record job_record() {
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
        const auto read = [&field](Frame& frame, const Value& job) {
            return field.read(*job.object<Job>(), scene_of(frame).facts);
        };
        record.members.push_back({field.name, field.type, read, field.reads});
    }
    record.members.push_back(pbs_chunks());
    return record;
}

Record user_record() {
    return {
        "user",
        {member("name", Kind::text, [](Scene& scene) { return Value(scene.facts.user_name()); },
                {}),
         member("groups", texts(), [](Scene& scene) { return Value(scene.facts.groups()); }, {}),
         member("accounts", texts(),
                [](Scene& scene) {
                    const Membership* membership = scene.facts.membership();
                    return membership != nullptr
                               ? Value(declared_accounts(scene.policy, *membership))
                               : unknown(scene, Kind::list, "user.accounts");
                }),
         member("default_account", Kind::text,
                [](Scene& scene) { return text_or_absent(effective_account({}, scene.facts)); }),
         member(
             "default_qos", Kind::text,
             [](Scene& scene) {
                 const Job in_account{.account = scene.job.account};
                 return text_or_absent(effective_qos(
                     association_of(in_account, scene.facts) != nullptr ? in_account : Job(),
                     scene.facts));
             },
             field_set({"account"})),
         member("running_cores", Kind::number, [](Scene& scene) {
             const auto cores = scene.facts.running_cores();
             return cores ? Value(*cores) : unknown(scene, Kind::number, "user.running_cores");
         })}};
}

template <std::optional<Counter> Balance::*resource>
Value hours_left(Scene& scene, const Fund& fund) {
    const auto balance = scene.facts.balance(fund);
    if (!balance) return unknown(scene, Kind::number, "the balance of " + fund.name);
    const auto& counter = (*balance).*resource;
    return counter ? Value(counter->left() / minutes_per_hour)
                   : Value(std::numeric_limits<double>::infinity()).as_default();
}

template <std::optional<Counter> Balance::*resource>
Value bank_left(Scene& scene, const Allocation& allocation) {
    return hours_left<resource>(scene, {Fund::Kind::bank, allocation.bank_qos});
}

template <std::optional<Counter> Balance::*resource>
Value budget_left(Scene& scene, const Account& account) {
    return hours_left<resource>(scene, {Fund::Kind::budget, account.name});
}

Value budget_of(Scene& scene) {
    const Account* account = scene.policy.index->account(effective_account(scene.job, scene.facts));
    return Value::record(account != nullptr && account->budget ? account : nullptr);
}

// An allocation counts only once `apply` has made its partition.
Value allocation_of(Scene& scene) {
    const Account* account = scene.policy.index->account(effective_account(scene.job, scene.facts));
    if (account == nullptr || !account->allocation) return Value::record(nullptr);
    const Layout* layout = scene.facts.layout();
    const bool exists =
        layout != nullptr &&
        find_named(layout->partitions, account->allocation->partition.name) != nullptr;
    return Value::record(exists ? &*account->allocation : nullptr);
}

Record account_record() {
    static const Record bank{
        "bank",
        {member<Allocation>("left", Kind::number, bank_left<&Balance::cores>),
         member<Allocation>("gpu_hours_left", Kind::number, bank_left<&Balance::gpus>)}};
    static const Record budget{
        "budget",
        {member<Account>("left", Kind::number, budget_left<&Balance::cores>),
         member<Account>("gpu_hours_left", Kind::number, budget_left<&Balance::gpus>)}};
    static const Record allocation{
        "allocation",
        {member<Allocation>(
             "partition", Kind::text,
             [](Scene&, const Allocation& own) { return Value(own.partition.name); }),
         member<Allocation>("bank", Type::of(bank), [](Scene&, const Allocation& own) {
             return Value::record(own.bank ? &own : nullptr);
         })}};
    const FieldSet reads = field_set({"account"});
    return {
        "account",
        {member(
             "name", Kind::text,
             [](Scene& scene) { return text_or_absent(effective_account(scene.job, scene.facts)); },
             reads),
         member(
             "parent", Kind::text,
             [](Scene& scene) {
                 return text_or_absent(
                     scene.facts.account(effective_account(scene.job, scene.facts))
                         .value_or(AccountFacts())
                         .parent);
             },
             reads),
         member("allocation", Type::of(allocation), allocation_of, reads),
         member("budget", Type::of(budget), budget_of, reads)}};
}

// The most that any of a partition's nodes has.
template <Kind kind, Count (*amount)(const NodeGroup&)>
Value largest(Scene& scene, const PartitionFacts& partition) {
    if (partition.nodes.empty()) return unknown(scene, kind, "the size of a partition's nodes");
    Count most = 0;
    for (const auto& group : partition.nodes) most = std::max(most, amount(group));
    return {kind, static_cast<double>(most)};
}

Count cores_of(const NodeGroup& group) { return group.cores; }
Count memory_of(const NodeGroup& group) { return group.memory.mebibytes; }
Count gpus_of(const NodeGroup& group) { return gpu_count(group.gres); }

Value node_features(Scene& /*scene*/, const PartitionFacts& partition) {
    Names features;
    for (const auto& group : partition.nodes) {
        for (const auto& feature : group.features) add_once(features, feature);
    }
    return Value(features);
}

Value gpu_types(Scene& /*scene*/, const PartitionFacts& partition) {
    Names types;
    for (const auto& group : partition.nodes) {
        for (const auto& gres : group.gres) {
            if (gres.is_gpu() && !gres.type.empty()) add_once(types, gres.type);
        }
    }
    return Value(types);
}

Value fits(Scene& scene, const PartitionFacts& partition) {
    scene.spend(steps_to_fit(scene.job));
    return Value(!find_obstacle(scene.policy, scene.job, partition, scene.facts));
}

Value admits(Scene& scene, const PartitionFacts& partition) {
    scene.spend(1 + partition.allow_accounts.size() + partition.allow_groups.size());
    return Value(!access_obstacle(scene.job, partition, scene.facts));
}

Record partition_record() {
    using Facts = PartitionFacts;
    return {
        "partition",
        {member("name", &Facts::name),
         member("max_time", &Facts::max_time),
         member<Facts>("default_time", Kind::duration,
                       [](Scene&, const Facts& p) {
                           return p.default_time ? Value(*p.default_time)
                                                 : Value(p.max_time).as_default();
                       }),
         member("priority_tier", &Facts::priority_tier),
         member("hidden", &Facts::hidden),
         member("allow_accounts", &Facts::allow_accounts),
         member("deny_accounts", &Facts::deny_accounts),
         member("allow_qos", &Facts::allow_qos),
         member("deny_qos", &Facts::deny_qos),
         member("allow_groups", &Facts::allow_groups),
         member<Facts>("nodes", Kind::number,
                       [](Scene& scene, const Facts& p) {
                           return p.node_count
                                      ? Value(*p.node_count)
                                      : unknown(scene, Kind::number, "a partition's node count");
                       }),
         member<Facts>("cores", Kind::number,
                       [](Scene&, const Facts& p) { return Value(p.total_cores()); }),
         member<Facts>("cores_per_node", Kind::number, largest<Kind::number, cores_of>),
         member<Facts>("mem_per_node", Kind::size, largest<Kind::size, memory_of>),
         member<Facts>("gpus_per_node", Kind::number, largest<Kind::number, gpus_of>),
         member<Facts>("gpu_types", texts(), gpu_types),
         member<Facts>("features", texts(), node_features),
         member<Facts>("idle_cores", Kind::number,
                       [](Scene& scene, const Facts& p) {
                           const auto cores = scene.facts.idle_cores(p.name);
                           return cores ? Value(*cores)
                                        : unknown(scene, Kind::number, "a partition's idle_cores");
                       }),
         member<Facts>("admits", Kind::boolean, admits, field_set({"account", "qos"})),
         member<Facts>("waiting_jobs", Kind::number,
                       [](Scene& scene, const Facts& p) {
                           const auto jobs = scene.facts.waiting_jobs(p.name);
                           return jobs ? Value(*jobs)
                                       : unknown(scene, Kind::number, "a partition's waiting_jobs");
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
        {member("now", Kind::instant, [](Scene& scene) { return Value(scene.facts.now()); }, {}),
         member("default_partition", Kind::text,
                [](Scene& scene) {
                    return text_or_absent(join(effective_partitions({}, scene.facts)));
                }),
         member("qos", texts(),
                [](Scene& scene) {
                    const Names* names = scene.facts.qos_names();
                    return names != nullptr ? Value(*names)
                                            : unknown(scene, Kind::list, "cluster.qos");
                }),
         member("partitions", Type::list_of(Type::of(partition)),
                [](Scene& scene) {
                    const Layout* layout = scene.facts.layout();
                    return records(scene, layout != nullptr ? &layout->partitions : nullptr,
                                   "cluster.partitions");
                }),
         member("reservations", Type::list_of(Type::of(reservation)), [](Scene& scene) {
             return records(scene, scene.facts.reservations(), "cluster.reservations");
         })}};
}

}  // namespace

void define_vocabulary(expr::Scope& scope) {
    static const Record job = job_record();
    static const Record user = user_record();
    static const Record account = account_record();
    static const Record cluster = cluster_record();
    const auto define = [&](const char* name, Type type, Value (*read)(Scene&)) {
        scope.define(name,
                     {std::move(type), {}, [read](Frame& frame) { return read(scene_of(frame)); }});
    };
    const auto whole_scene = [](Scene& scene) { return Value::record(&scene); };
    define("job", Type::of(job), [](Scene& scene) { return Value::record(&scene.job); });
    define("asked", Type::of(job), [](Scene& scene) { return Value::record(&scene.asked); });
    define("old", Type::of(job), [](Scene& scene) {
        return Value::record(scene.update != nullptr ? &scene.update->old : nullptr);
    });
    define("changed", texts(), [](Scene& scene) {
        return scene.update != nullptr ? Value(scene.update->changed) : Value::absent(Kind::list);
    });
    define("caller", Kind::text, [](Scene& scene) { return Value(scene.facts.caller_name()); });
    define("user", Type::of(user), whole_scene);
    define("account", Type::of(account), whole_scene);
    define("cluster", Type::of(cluster), whole_scene);
}

}  // namespace slurmgate
