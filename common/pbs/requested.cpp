// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/pbs/requested.hpp"

#include <algorithm>
#include <array>

#include "common/job/option_values.hpp"
#include "common/pbs/amounts.hpp"

namespace slurmgate::pbs {
namespace {

constexpr std::size_t max_features = 64;

template <class T>
struct Amount {
    std::string_view name;
    std::optional<T> ChunkResources::*member;
};

constexpr auto chunk_counts =
    std::to_array<Amount<Count>>({{"ncpus", &ChunkResources::ncpus},
                                  {"mpiprocs", &ChunkResources::mpiprocs},
                                  {"ompthreads", &ChunkResources::ompthreads},
                                  {"ngpus", &ChunkResources::ngpus}});
constexpr auto chunk_sizes = std::to_array<Amount<Size>>({{"mem", &ChunkResources::mem},
                                                          {"vmem", &ChunkResources::vmem},
                                                          {"pmem", &ChunkResources::pmem},
                                                          {"pvmem", &ChunkResources::pvmem}});

// Those of PBS Pro, Torque and Moab that a site may give another meaning.
const PbsSettings& usual() {
    static const PbsSettings settings{{{"advres", {"reservation"}},
                                       {"arch", {"ignore"}},
                                       {"feature", {"constraint"}},
                                       {"file", {"tmp"}},
                                       {"gpus", {"ngpus"}},
                                       {"opsys", {"ignore"}},
                                       {"other", {"ignore"}},
                                       {"project", {"account"}},
                                       {"qos", {"qos"}},
                                       {"software", {"ignore"}}}};
    return settings;
}

const PbsResource* declared(const std::string& name, const PbsSettings& settings) {
    const auto found = settings.resources.find(name);
    return found != settings.resources.end() ? &found->second : nullptr;
}

// Slurm would split anything else into further requests, which no rule has seen.
Result<std::string> plain_word(const std::string& key, const std::string& value) {
    if (!value.empty() && is_alphanumeric(value, "_-.")) return value;
    return failure("{} must be a name, not '{}'", key, excerpt(value));
}

Result<> add_features(const std::string& name, const std::string& value, NodeKind& node) {
    const std::string word = lower(value);
    // Slurm cannot ask for the lack of a feature.
    if (word == "false") return {};
    for (const auto& feature : word.empty() || word == "true" ? Names{name} : split(value, ":")) {
        if (!is_alphanumeric(feature, "_-.|"))
            return failure("'{}' is not the name of a node's feature", excerpt(feature));
        add_once(node.features, feature);
        if (node.features.size() > max_features)
            return failure("this is over the feature limit of {} features", max_features);
    }
    std::ranges::sort(node.features);
    return {};
}

Result<std::string> slurms_value(const Directive& given, const PbsResource& resource) {
    if (resource.values.empty()) return given.value;
    if (const auto found = resource.values.find(lower(given.value)); found != resource.values.end())
        return found->second;
    Names choices;
    for (const auto& choice : resource.values) choices.push_back(choice.first);
    return failure("this cluster has no {}={}; choose one of {}", given.name, excerpt(given.value),
                   join(choices));
}

Result<> add_declared(const Directive& given, const PbsResource& resource,
                      ChunkResources& requested, JobResources& job) {
    const auto value = slurms_value(given, resource);
    if (!value) return tl::make_unexpected(value.error());
    const std::string& meaning = resource.meaning;
    const std::string& name = resource.name.empty() ? given.name : resource.name;
    if (meaning == "ignore" || (value->empty() && !resource.values.empty())) return {};
    if (meaning == "constraint") return add_features(name, *value, requested.node);
    if (meaning == "gpu_type")
        return typed::assign(requested.node.gpu_type, plain_word(given.name, *value));
    if (meaning == "ngpus")
        return typed::assign(requested.ngpus, parse_amount(given.name, *value, 0));
    if (meaning == "tmp") return typed::assign(requested.node.tmp, parse_bytes(given.name, *value));
    if (meaning == "gres" || meaning == "licenses") {
        auto& counts = meaning == "gres" ? requested.node.gres : job.licenses;
        return parse_amount(given.name, value->empty() ? "1" : *value, 0).map([&](Count count) {
            counts.erase(name);
            if (count > 0) counts[name] = count;
        });
    }
    if (value->empty()) return failure("{} needs a value", given.name);
    job.options[meaning] = *value;
    return {};
}

}  // namespace

Result<bool> add_resource(const Directive& resource, const PbsSettings& site,
                          ChunkResources& requested, JobResources& job) {
    const auto& [name, value] = resource;
    const auto known = [](const Result<>& done) { return done.map([] { return true; }); };
    for (const PbsSettings* settings : {&site, &usual()}) {
        if (const auto* own = declared(name, *settings))
            return known(add_declared(resource, *own, requested, job));
    }
    if (const auto* count = find_named(chunk_counts, name))
        return known(typed::assign(requested.*count->member,
                                   parse_amount(name, value, name == "ngpus" ? 0 : 1)));
    if (const auto* size = find_named(chunk_sizes, name))
        return known(typed::assign(requested.*size->member, parse_bytes(name, value)));
    if (name == "host" || name == "vnode")
        return known(typed::assign(requested.host, plain_word(name, value)));
    return false;
}

Result<> add_property(const std::string& property, const PbsSettings& site,
                      ChunkResources& requested, JobResources& job) {
    if (const auto* own = declared(lower(property), site))
        return add_declared({property, ""}, *own, requested, job);
    return add_features(property, "", requested.node);
}

Names known_resources(const PbsSettings& site) {
    Names names = names_of(chunk_counts);
    for (const auto& size : chunk_sizes) names.emplace_back(size.name);
    names.emplace_back("host");
    for (const PbsSettings* settings : {&site, &usual()}) {
        for (const auto& resource : settings->resources) names.push_back(resource.first);
    }
    return names;
}

}  // namespace slurmgate::pbs
