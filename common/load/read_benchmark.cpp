// SPDX-License-Identifier: GPL-2.0-or-later
#include <string>
#include <vector>

#include "common/benchmark/plugin_config.hpp"
#include "common/load/readers.hpp"

namespace slurmgate {

std::optional<Arguments> read_benchmark(const yaml::Node* node, Diagnostics& diagnostics) {
    if (node == nullptr) return std::nullopt;
    const auto keys = benchmark::config_keys();
    const yaml::Schema schema{"'benchmark'", names_of(keys)};
    const yaml::Section section(*node, schema, diagnostics);

    Arguments arguments;
    std::vector<Place> places;
    const auto add = [&](std::string_view name, const yaml::Node& value) {
        if (value.text.find_first_of(" #") != std::string::npos ||
            printable(value.text) != value.text) {
            diagnostics.error(
                value.place,
                "plugstack.conf cannot hold a value with a space, '#' or a control character");
            return;
        }
        arguments.push_back(fmt::format("{}={}", name, value.text));
        places.push_back(value.place);
    };
    for (const auto& key : keys) {
        const yaml::Node* value = section.find(key.name);
        if (value == nullptr) continue;
        if (key.is_repeatable) {
            for (const auto& item : yaml::scalars_of(value, diagnostics)) add(key.name, item);
        } else if (yaml::expect_scalar(*value, diagnostics)) {
            add(key.name, *value);
        }
    }

    std::vector<benchmark::ConfigFault> faults;
    benchmark::read_plugin_config(arguments, faults);
    for (const auto& [index, reason] : faults) diagnostics.error(places[index], reason);
    return arguments;
}

}  // namespace slurmgate
