// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/pbs_schema.hpp"

#include "common/base/text.hpp"
#include "common/job/pbs_settings.hpp"

namespace slurmgate {

Json pbs_schema() {
    const auto either = [](const Json& one, const Json& other) {
        return Json::object({{"anyOf", std::vector<Json>{one, other}}});
    };
    const auto map = [](const Json& values) {
        return Json::object({{"type", Names{"object", "null"}}, {"additionalProperties", values}});
    };
    const auto value = [] { return Json::object({{"$ref", "#/definitions/value"}}); };
    const auto meaning = [] {
        return Json::object({{"enum", Names(pbs_meanings.begin(), pbs_meanings.end())}});
    };
    const Json resource =
        map(false)
            .set("required", Names{"as"})
            .set("properties",
                 Json::object(
                     {{"as", meaning().set("description", "What it stands for")},
                      {"name",
                       value().set("description", "Slurm's name for the feature, gres or licence")},
                      {"values", map(value()).set("description", "Slurm's word for each value")}}));
    const Json resources =
        map(either(meaning(), resource)).set("description", "The site's own, by name");
    return either(value(), map(false).set("properties", Json::object({{"resources", resources}})));
}

}  // namespace slurmgate
