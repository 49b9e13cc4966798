// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/benchmark_options.hpp"

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "common/benchmark/request.hpp"
#include "common/job/canonical.hpp"

namespace slurmgate {
namespace {

class CallEnvironment final : public benchmark::Environment {
  public:
    explicit CallEnvironment(std::map<std::string, std::string> variables)
        : variables_(std::move(variables)) {}

    std::optional<std::string> get(const std::string& name) const override {
        const auto found = variables_.find(name);
        return found == variables_.end() ? std::nullopt : std::optional(found->second);
    }
    void set(const std::string& name, const std::string& value) override {
        variables_[name] = value;
    }
    void unset(const std::string& name) override { variables_.erase(name); }

  private:
    std::map<std::string, std::string> variables_;
};

benchmark::Request request_of(const GivenOptions& options, const CallEnvironment& environment) {
    const auto table = benchmark::options();
    benchmark::Request flags;
    for (const auto& given : options) {
        if (const auto* option = find_named(table, given.name))
            flags.add_flag(*option, given.value.c_str());
    }
    auto request = benchmark::Request::from(environment);
    request.override_with(flags);
    return request;
}

}  // namespace

Result<> check_benchmark_options(const GivenOptions& options, const ClientCall& call) {
    Names checked_at_load;
    const auto site = benchmark::read_plugin_config(call.plugstack_arguments, checked_at_load);
    const auto table = benchmark::options();
    for (const auto& given : options) {
        const auto* option = find_named(table, given.name);
        if (option == nullptr) continue;
        benchmark::Request alone;
        alone.add_flag(*option, given.value.c_str());
        benchmark::RunOptions unused;
        if (const auto applied = option->apply(*alone.text_of(*option), site, unused); !applied) {
            return tl::make_unexpected(
                benchmark::describe_bad_value(given.origin(), given.value, applied.error()));
        }
    }
    Messages problems;
    request_of(options, CallEnvironment(call.environment)).parse(site, problems);
    if (!problems.empty()) return tl::make_unexpected(problems.front());
    return {};
}

Names benchmark_entries(const GivenOptions& options, const ClientCall& call) {
    const CallEnvironment environment(call.environment);
    auto request = request_of(options, environment);
    request.make_paths_absolute(call.directory, environment.get("HOME").value_or(""));
    Strings entries;
    for (const auto& option : benchmark::options().subspan(1)) {
        if (const auto* text = request.text_of(option))
            entries.push_back(benchmark_entry(option.name, *text));
    }
    return entries;
}

}  // namespace slurmgate
