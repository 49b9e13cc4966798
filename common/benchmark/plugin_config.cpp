// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/plugin_config.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <utility>

#include "common/base/diagnostic.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {
namespace {

template <class Value>
Result<> assign(Value& member, Result<Value> parsed) {
    return parsed.map([&](const Value& value) { member = value; });
}

Result<std::string> parse_absolute_path(std::string_view text) {
    if (!text.starts_with('/')) return failure("expected an absolute path");
    return std::string(text);
}

Result<std::string> parse_pool(std::string_view text) {
    if (text.empty() || text.starts_with('-') || !is_alphanumeric(text, "_.-")) {
        return failure("expected a pool's name, as 'lfs pool_list' prints it");
    }
    return std::string(text);
}

Result<Count> parse_stripe_cap(std::string_view text) {
    const Count count = parse_count(text).value_or(0);
    if (count < 1 || count > max_stripe_count)
        return failure("expected a count from 1 to {}", max_stripe_count);
    return count;
}

template <std::chrono::seconds PluginConfig::*member>
constexpr ConfigKey timeout_key(std::string_view name) {
    return {name,
            [](std::string_view text, PluginConfig& config) {
                return assign(config.*member, parse_timeout(text));
            },
            [](const PluginConfig& config) { return std::to_string((config.*member).count()); }};
}

template <std::string PluginConfig::*member, auto parse>
constexpr ConfigKey text_key(std::string_view name) {
    return {name,
            [](std::string_view text, PluginConfig& config) {
                return assign(config.*member, parse(text));
            },
            [](const PluginConfig& config) { return config.*member; }};
}

template <Count PluginConfig::*member, Count most>
constexpr ConfigKey count_key(std::string_view name) {
    return {name,
            [](std::string_view text, PluginConfig& config) -> Result<> {
                const auto count = parse_count(text);
                if (!count || *count > most) return failure("expected a count from 0 to {}", most);
                return assign(config.*member, count);
            },
            [](const PluginConfig& config) { return std::to_string(config.*member); }};
}

std::string show_striping(const PluginConfig& config) {
    if (config.striping.mode == Striping::Mode::migrate) return stripe_text(config.striping);
    return config.striping.mode == Striping::Mode::off ? "off" : "check";
}

std::string show_core_dumps(const PluginConfig& config) {
    Strings ranges;
    for (const auto& ranks : config.core_dumps.kept)
        ranges.push_back(fmt::format("{}-{}", ranks.first, ranks.last));
    return ranges.empty() ? "off" : join(ranges, ",");
}

constexpr std::array keys{
    ConfigKey{"stripe",
              [](std::string_view text, PluginConfig& config) {
                  return assign(config.striping, parse_striping(text, config.striping));
              },
              show_striping},
    ConfigKey{"core_dumps",
              [](std::string_view text, PluginConfig& config) {
                  return assign(config.core_dumps, parse_core_dumps(text));
              },
              show_core_dumps},
    timeout_key<&PluginConfig::mpi_init_timeout>("mpi_init_timeout"),
    timeout_key<&PluginConfig::stage_timeout>("stage_timeout"),
    ConfigKey{"max_stripe_count",
              [](std::string_view text, PluginConfig& config) {
                  return assign(config.stripe_count_cap, parse_stripe_cap(text));
              },
              [](const PluginConfig& config) { return std::to_string(config.stripe_count_cap); }},
    timeout_key<&PluginConfig::mpi_init_timeout_cap>("max_mpi_init_timeout"),
    timeout_key<&PluginConfig::stage_timeout_cap>("max_stage_timeout"),
    count_key<&PluginConfig::spares_cap, max_spare_nodes>("max_spares"),
    count_key<&PluginConfig::retries_cap, max_retries>("max_retries"),
    timeout_key<&PluginConfig::shortest_watchdog>("min_watchdog"),
    ConfigKey{"local_images",
              [](std::string_view text, PluginConfig& config) {
                  return assign(config.allows_local_images, parse_switch(text));
              },
              [](const PluginConfig& config) {
                  return std::string(config.allows_local_images ? "on" : "off");
              }},
    text_key<&PluginConfig::check_program, parse_absolute_path>("check_program"),
    ConfigKey{"check_above_nodes",
              [](std::string_view text, PluginConfig& config) {
                  return parse_count(text).map(
                      [&](Count nodes) { config.check_above_nodes = nodes; });
              },
              [](const PluginConfig& config) {
                  return config.check_above_nodes ? std::to_string(*config.check_above_nodes) : "";
              }},
    text_key<&PluginConfig::pool, parse_pool>("pool"),
    text_key<&PluginConfig::lfs, parse_absolute_path>("lfs"),
    text_key<&PluginConfig::uenv, parse_absolute_path>("uenv"),
    ConfigKey{"assume_lustre",
              [](std::string_view text, PluginConfig& config) {
                  return parse_absolute_path(text).map(
                      [&](const std::string& path) { add_once(config.lustre_directories, path); });
              },
              [](const PluginConfig& config) {
                  Names sorted = config.lustre_directories;
                  std::sort(sorted.begin(), sorted.end());
                  return join(sorted, ",");
              },
              true},
};

// Returns the key's name.
Result<std::string_view> read_argument(std::string_view argument, PluginConfig& config) {
    const auto equals = std::min(argument.find('='), argument.size());
    const auto name = argument.substr(0, equals);
    const ConfigKey* key = find_named(keys, name);
    if (key == nullptr) {
        const auto guess = did_you_mean(name, names_of(keys));
        return tl::make_unexpected(guess.empty() ? "expected one of " + join(names_of(keys))
                                                 : guess);
    }
    return key->read(argument.substr(std::min(equals + 1, argument.size())), config).map([&] {
        return key->name;
    });
}

// `4(x2),8` is three nodes.
Count nodes_with_cpus(const std::string& cpus_per_node) {
    Count nodes = 0;
    for (const auto& group : split(cpus_per_node)) {
        const Strings numbers = split(group, "(x)");
        nodes += numbers.size() == 2 ? parse_count(numbers[1]).value_or(1) : 1;
    }
    return nodes;
}

// Of the variables that give a job's size, srun sets only this one before it launches.
Count job_nodes(const Environment& environment) {
    const std::string variable = "SLURM_JOB_CPUS_PER_NODE";
    Count nodes = 0;
    for (int group = 0;; ++group) {
        const auto cpus = environment.get(fmt::format("{}_HET_GROUP_{}", variable, group));
        if (!cpus) break;
        nodes += nodes_with_cpus(*cpus);
    }
    return nodes > 0 ? nodes : nodes_with_cpus(environment.get(variable).value_or(""));
}

}  // namespace

std::span<const ConfigKey> config_keys() { return keys; }

PluginConfig read_plugin_config(const Arguments& arguments, std::vector<ConfigFault>& faults) {
    PluginConfig config;
    std::map<std::string_view, std::size_t> given;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        // A file saved with CRLF leaves its CR on the last argument.
        const auto text = trim(arguments[index]);
        if (text.empty()) continue;
        if (const auto name = read_argument(text, config)) {
            given[*name] = index;
        } else {
            faults.push_back({index, name.error()});
        }
    }
    if (config.striping.mode != Striping::Mode::migrate) given.erase("stripe");
    const auto lower_to = [&](auto& value, auto cap, std::string_view name,
                              std::string_view cap_name) {
        if (value > cap && given.contains(name)) {
            faults.push_back({given[name], fmt::format("this is over {}, which is {}", cap_name,
                                                       find_named(keys, cap_name)->show(config))});
        }
        value = std::min(value, cap);
    };
    lower_to(config.striping.count, config.stripe_count_cap, "stripe", "max_stripe_count");
    lower_to(config.mpi_init_timeout, config.mpi_init_timeout_cap, "mpi_init_timeout",
             "max_mpi_init_timeout");
    lower_to(config.stage_timeout, config.stage_timeout_cap, "stage_timeout", "max_stage_timeout");
    return config;
}

PluginConfig read_plugin_config(const Arguments& arguments, Messages& problems) {
    std::vector<ConfigFault> faults;
    PluginConfig config = read_plugin_config(arguments, faults);
    for (const auto& [index, reason] : faults) {
        problems.push_back(fmt::format("plugstack.conf: ignoring '{}': {}",
                                       printable(trim(arguments[index])), reason));
    }
    return config;
}

PluginConfig config_for_job(PluginConfig config, const Environment& environment) {
    if (config.striping.mode == Striping::Mode::migrate && config.check_above_nodes &&
        job_nodes(environment) > *config.check_above_nodes) {
        config.striping.mode = Striping::Mode::check;
    }
    return config;
}

Result<> check_caps(const RunOptions& run_options, const PluginConfig& config) {
    if (run_options.striping && run_options.striping->count > config.stripe_count_cap) {
        return failure("this site allows {} at most", counted(config.stripe_count_cap, "stripe"));
    }
    if (run_options.mpi_init_timeout &&
        run_options.mpi_init_timeout->length > config.mpi_init_timeout_cap) {
        return failure("this site allows {} seconds at most", config.mpi_init_timeout_cap.count());
    }
    if (run_options.stage_timeout > config.stage_timeout_cap) {
        return failure("this site allows {} seconds at most", config.stage_timeout_cap.count());
    }
    if (!run_options.spares.is_percentage && run_options.spares.count > config.spares_cap)
        return failure("this site allows {} at most", counted(config.spares_cap, "spare node"));
    if (run_options.retries > config.retries_cap)
        return failure("this site allows {} at most", config.retries_cap);
    if (run_options.watchdog && run_options.watchdog < config.shortest_watchdog)
        return failure("this site allows {} seconds at least", config.shortest_watchdog.count());
    if (run_options.local_images && !config.allows_local_images)
        return failure("this site has switched that off");
    return {};
}

std::string stripe_text(const Striping& striping) {
    return fmt::format("{}:{}", striping.count, stripe_size_text(striping.stripe_bytes));
}

}  // namespace slurmgate::benchmark
