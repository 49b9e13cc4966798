// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/apply_options.hpp"

#include <algorithm>
#include <array>

#include "common/job/canonical.hpp"
#include "common/job/fields.hpp"

namespace slurmgate {
namespace {

using typed::OptionSetter;
using typed::Value;

Result<> set_nodes(Job& job, const Value& value) {
    return typed::read_node_counts(value.text).map([&](const typed::Range& range) {
        job.min_nodes = range.least;
        job.max_nodes = range.most == 0U ? std::nullopt : range.most;
    });
}

Result<> set_sharing(Job& job, const Value& value) {
    const std::string kind = lower(value.text);
    if (kind.empty() || kind == "exclusive" || kind == "allocation" || kind == "topo") {
        job.sharing = Sharing::exclusive;
    } else if (kind == "user") {
        job.sharing = Sharing::exclusive_to_user;
    } else if (kind == "mcs") {
        job.sharing = Sharing::exclusive_to_mcs;
    } else if (kind == "oversubscribe") {
        job.sharing = Sharing::oversubscribe;
    } else {
        return failure("'{}' is not one of user, mcs and topo", value.text);
    }
    return {};
}

Result<> set_requeue(Job& job, const Value& value) {
    if (!value.text.empty() && lower(value.text) != "expedite")
        return failure("its one value is 'expedite', not '{}'", value.text);
    job.requeue = true;
    job.expedited_requeue |= !value.text.empty();
    return {};
}

Result<> add_resources(Job& job, const Value& value) {
    job.licenses = Licenses::from_text(
        job.licenses.items.empty() ? std::string(value.text)
                                   : fmt::format("{},{}", job.licenses.to_text(), value.text));
    return {};
}

// `-B sockets[:cores[:threads]]`, where `*` leaves one open.
Result<> set_node_shape(Job& job, const Value& value) {
    std::string_view rest = value.text;
    for (auto* member : {&job.sockets_per_node, &job.cores_per_socket, &job.threads_per_core}) {
        const auto part = rest.substr(0, rest.find(':'));
        rest.remove_prefix(std::min(part.size() + 1, rest.size()));
        member->reset();
        if (part.empty() || part == "*") continue;
        const auto least = typed::read_count(part.substr(0, part.find('-')), typed::small);
        if (auto done = typed::assign(*member, least); !done) return done;
    }
    return {};
}

Result<> set_hint(Job& job, const Value& value) {
    for (const auto& hint : split(lower(value.text))) {
        if (hint == "compute_bound") {
            job.sockets_per_node = job.cores_per_socket = std::nullopt;
        } else if (hint == "memory_bound") {
            job.cores_per_socket = 1;
        } else if (hint != "multithread" && hint != "nomultithread") {
            return failure(
                "'{}' is not one of compute_bound, memory_bound, multithread and nomultithread",
                hint);
        }
        job.threads_per_core = hint == "multithread" ? std::nullopt : std::optional<Count>(1);
    }
    return {};
}

Result<> add_mail_types(Job& job, const Value& value) {
    const auto types = parse_mail_types(value.text);
    if (!types || types->empty()) return types.map([](const Names&) {});
    return typed::assign(job.mail_type, parse_mail_types(join(job.mail_type) + "," + join(*types)));
}

Result<> add_gres(GresList& list, std::string_view text) {
    return typed::read_gres(text).map(
        [&](const GresList& more) { list.insert(list.end(), more.begin(), more.end()); });
}

template <auto member>
Result<> add_gpus(Job& job, const Value& value) {
    Strings entries = split(value.text);
    for (auto& entry : entries) entry.insert(0, "gpu:");
    return add_gres(job.*member, join(entries, ","));
}

Result<> set_tres_per_task(Job& job, const Value& value) {
    job.licenses_per_task = licenses_in_tres(value.text);
    for (const auto& entry : split(value.text)) {
        Result<> done;
        if (entry.starts_with("cpu")) {
            done = typed::assign(job.cpus_per_task,
                                 typed::read_count(split(entry, "=:").back(), typed::small));
        } else if (!is_other_tres(entry)) {
            done = add_gres(job.tres_per_task, entry);
        }
        if (!done) return done;
    }
    return {};
}

template <auto member>
Result<> count_from_zero(Job& job, const Value& value) {
    return typed::assign(job.*member, parse_count(value.text.empty() ? "0" : value.text));
}

Result<> set_priority(Job& job, const Value& value) {
    constexpr Count top = 0xFFFF'FFFD;
    const auto priority = lower(value.text) == "top" ? top : parse_count(value.text);
    if (!priority || *priority > top) return failure("'{}' is not a priority", value.text);
    job.priority = *priority > 0 ? std::optional(*priority) : std::nullopt;
    return {};
}

// With more than a second to wait, the client waits, and the controller is not told.
Result<> set_immediate(Job& job, const Value& value) {
    return parse_count(value.text.empty() ? "1" : value.text).map([&](Count seconds) {
        job.immediate = seconds == 1;
    });
}

Result<> set_x11(Job& job, const Value& value) {
    job.x11 = value.text.empty() ? "all" : lower(value.text);
    if (!contains(Names{"all", "batch", "first", "last"}, job.x11)) job.x11.clear();
    return {};
}

Result<> set_power(Job& job, const Value& value) {
    job.power = lower(value.text) == "level" ? Names{"level"} : Names();
    return {};
}

Result<> set_benchmark(Job& job, const Value& value) {
    job.benchmark = read_benchmark_switch(value.text.empty() ? "on" : value.text);
    return {};
}

// The file is read once all options are known.
Result<> set_node_file(Job& job, const Value& value) {
    job.nodelist = std::string(value.text);
    return {};
}

// Most options are read by the row of their field. These have no field of their own, or do more
// than set it.
constexpr auto own_setters = std::to_array<OptionSetter>({
    {"benchmark", set_benchmark},
    {"core-spec", count_from_zero<&Job::core_spec>},
    {"exclusive", set_sharing},
    {"extra-node-info", set_node_shape},
    {"immediate", set_immediate},
    {"mail-type", add_mail_types},
    {"no-requeue", typed::constant<&Job::requeue, false>},
    {"nodefile", set_node_file},
    {"nodes", set_nodes},
    {"oversubscribe", typed::constant<&Job::sharing, Sharing::oversubscribe>},
    {"power", set_power},
    {"priority", set_priority},
    {"requeue", set_requeue},
    {"resv-ports", count_from_zero<&Job::resv_ports>},
    {"x11", set_x11},
});

// Applied afterwards, to the last use alone, in this order.
constexpr auto late_setters = std::to_array<OptionSetter>({
    {"gpus", add_gpus<&Job::tres_per_job>},
    {"gpus-per-node", add_gpus<&Job::gres>},
    {"gres", [](Job& job, const Value& value) { return add_gres(job.gres, value.text); }},
    {"gpus-per-socket", add_gpus<&Job::tres_per_socket>},
    {"tres-per-task", set_tres_per_task},
    {"gpus-per-task", add_gpus<&Job::tres_per_task>},
    {"hint", set_hint},
    {"resources", add_resources},
});

using Setter = decltype(Field::parse);

// Empty for an option that is applied late, or that no job shows.
Setter setter_of(const std::string& option) {
    if (const auto* own = find_named(own_setters, option)) return own->set;
    if (find_named(late_setters, option) != nullptr) return {};
    const auto field = std::ranges::find(job_fields(), option, &Field::option);
    return field != job_fields().end() ? field->parse : Setter();
}

}  // namespace

Result<> apply_options(const GivenOptions& options, const ClientCall& call, Job& job) {
    const auto apply = [&](const Setter& set, const GivenOption* given) -> Result<> {
        if (!set || given == nullptr) return {};
        const auto done = set(job, {given->value, call.now, call.timezone});
        return done ? done : failure("{}: {}", given->origin(), done.error());
    };
    for (const auto& given : options) {
        if (auto done = apply(setter_of(given.name), &given); !done) return done;
    }
    for (const auto& late : late_setters) {
        if (auto done = apply(late.set, last_use(options, late.name)); !done) return done;
    }
    return {};
}

}  // namespace slurmgate
