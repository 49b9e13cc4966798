// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/read_pbs.hpp"

#include "common/yaml/section.hpp"

namespace slurmgate {
namespace {

Result<std::string> parse_pbs_meaning(const std::string& text) {
    const Names meanings(pbs_meanings.begin(), pbs_meanings.end());
    const std::string word = yaml::normal_key(text);
    if (contains(meanings, word)) return word;
    return failure("a PBS resource cannot stand for '{}'; choose one of {}", text, join(meanings));
}

Result<std::string> parse_slurm_name(const std::string& text) {
    if (!text.empty() && is_alphanumeric(text, "_-.@")) return text;
    return failure("'{}' is not the name of a feature, a generic resource or a licence", text);
}

PbsResource read_pbs_resource(const yaml::Node& node, Diagnostics& diagnostics) {
    static const yaml::Schema schema{"a PBS resource", {"as", "name", "values"}};
    if (!node.is_map()) return {yaml::parsed(&node, diagnostics, parse_pbs_meaning).value_or("")};
    const yaml::Section section(node, schema, diagnostics);
    PbsResource resource{
        yaml::parsed(section.require("as"), diagnostics, parse_pbs_meaning).value_or(""),
        section.get("name", parse_slurm_name).value_or("")};
    if (!resource.name.empty() &&
        !contains(Names{"", "constraint", "gres", "licenses"}, resource.meaning)) {
        diagnostics.error(section.find("name")->place,
                          "'name' goes only with constraint, gres and licenses",
                          "to rename the values, list them under 'values'");
    }
    for (const auto& entry : yaml::entries_of(section.find("values"), diagnostics)) {
        if (!yaml::expect_scalar(entry.value, diagnostics)) continue;
        if (!resource.values.emplace(lower(entry.name), entry.value.text).second)
            diagnostics.error(entry.place, fmt::format("duplicate key '{}'", entry.name));
    }
    return resource;
}

}  // namespace

std::optional<PbsSettings> read_pbs_settings(const yaml::Node* node, Diagnostics& diagnostics) {
    static const yaml::Schema schema{"'pbs'", {"resources"}};
    static const Names fixed =
        split("select,nodes,ppn,procs,ncpus,mpiprocs,ompthreads,ngpus,mem,walltime");
    PbsSettings settings;
    if (node == nullptr || !node->is_map()) {
        const bool is_on = yaml::parsed(node, diagnostics, yaml::parse_flag).value_or(false);
        return is_on ? std::optional(settings) : std::nullopt;
    }
    const yaml::Section section(*node, schema, diagnostics);
    for (const auto& entry : yaml::entries_of(section.find("resources"), diagnostics)) {
        const std::string name = lower(entry.name);
        if (contains(fixed, name)) {
            diagnostics.error(entry.place,
                              fmt::format("'{}' keeps the meaning that it has in PBS", entry.name),
                              "to change what a job gets, write a rule");
        } else if (name.starts_with('-') || !parse_slurm_name(name)) {
            diagnostics.error(entry.place,
                              fmt::format("'{}' is not the name of one resource", entry.name),
                              "write the name alone, as in 'filesystems: ignore'");
        } else if (!settings.resources.emplace(name, read_pbs_resource(entry.value, diagnostics))
                        .second) {
            diagnostics.error(entry.place, fmt::format("duplicate key '{}'", entry.name));
        }
    }
    return settings;
}

}  // namespace slurmgate
