// SPDX-License-Identifier: GPL-2.0-or-later
// What users type: command lines, scripts, variables and environment files.
#include "common/benchmark/images.hpp"
#include "common/benchmark/overrides.hpp"
#include "common/benchmark/request.hpp"
#include "common/benchmark/run_variables.hpp"
#include "common/decide/judge.hpp"
#include "common/images/definition.hpp"
#include "common/pbs/translate.hpp"
#include "common/record/job_json.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/fuzz/sites.hpp"

namespace slurmgate::fuzz {
namespace {

struct Variables final : benchmark::Environment {
    explicit Variables(std::string_view text) : all(variables_in(text)) {}

    std::optional<std::string> get(const std::string& name) const override {
        return all.contains(name) ? std::optional(all.at(name)) : std::nullopt;
    }
    void set(const std::string& name, const std::string& value) override { all[name] = value; }
    void unset(const std::string& name) override { all.erase(name); }

    std::map<std::string, std::string> all;
};

void check_logged(const Job& job) {
    const std::string line = job_to_json(normalised(job)).compact();
    Names ignored;
    const auto again = job_from_json(Json::parse(line).value(), ignored);
    require(again.has_value(), "a logged job can be read", again ? "" : again.error() + line);
    require_equal(job_to_json(*again).compact(), line, "a logged job reads back the same");
}

const Policy& some_policy(std::size_t choice) {
    static const auto policies = [] {
        std::vector<std::shared_ptr<const Policy>> all;
        for (const auto& path : example_paths()) all.push_back(load_example(path));
        return all;
    }();
    return *policies[choice % policies.size()];
}

// With the files `script`, `variables` and `update`.
void check_command(std::string_view text) {
    Files files = files_in(text, "command");
    files.emplace("script", "#!/bin/sh");
    const auto submission =
        submission_of(files["command"], files["script"], variables_in(files["variables"]));
    if (!submission) return;
    require(!submission->components.empty(), "a submission has a job");
    const Job& job = submission->components.back();
    check_logged(job);
    const Policy& policy = some_policy(text.size());
    Stand stand(policy, 0);
    outcome_text(decide(policy, job, stand.facts), job);
    if (const auto update = update_of(files["update"], job)) {
        check_logged(update->updated);
        outcome_text(decide(policy, *update, stand.facts), update->updated);
    }
}

// As the controller gets it: no client has checked the script or the command line.
void check_pbs(std::string_view text) {
    Files files = files_in(text, "script");
    const Variables variables(files["variables"]);
    const pbs::SbatchCall call{files["script"], files["command"], [&](std::string_view name) {
                                   const auto found = variables.all.find(std::string(name));
                                   return found == variables.all.end() ? nullptr
                                                                       : found->second.c_str();
                               }};
    Job job{.chdir = "/home/ana"};
    const PbsSettings site{{{"model", {"constraint"}},
                            {"gpu_type", {"gpu_type"}},
                            {"nic", {"gres"}},
                            {"jobfs", {"tmp"}},
                            {"matlab", {"licenses"}}}};
    pbs::translate(call, site, job);
    if (!job.pbs || !job.pbs->refusal.empty()) return;
    Job twice = job;
    pbs::translate(call, site, twice);
    require_equal(job_to_json(twice).compact(), job_to_json(job).compact(),
                  "translating again changes nothing");
}

// Variables, with the files `flags` and `site`.
void check_benchmark(std::string_view text) {
    using namespace benchmark;
    Files files = files_in(text, "variables");
    Variables variables(files["variables"]);
    Messages problems;
    const auto site =
        config_for_job(read_plugin_config(split(files["site"], " \n"), problems), variables);
    Request request = Request::from(variables);
    Request flags;
    for (const auto& [name, value] : variables_in(files["flags"])) {
        for (const auto& option : options()) {
            if (name == option.name)
                flags.add_flag(option, value.empty() ? nullptr : value.c_str());
        }
    }
    request.override_with(flags);
    request.make_paths_absolute("/work/100%", "/home/ana");
    const auto settings = request.parse(site, problems);
    for (const auto& problem : problems)
        require(!contains(problem, '\n'), "a problem is one line", problem);
    if (!check_caps(settings, site)) return;

    request.store(variables);
    const Request on_node = Request::from(variables);
    for (const auto& option : options()) {
        const auto shown = [&](const Request& from) {
            return from.text_of(option) != nullptr ? "=" + *from.text_of(option) : "";
        };
        require_equal(shown(on_node), shown(request), "a node gets the options as submitted");
    }
    for (const auto& image : images_to_stripe(settings, variables, Moment::launch))
        require(!image.name.empty(), "an image has a name");
    derive_run(variables, settings);
    if (settings.mpi_init_timeout) set_mpi_init_timeout(*settings.mpi_init_timeout, {}, variables);
    restore_mpi_init_timeout(variables);
    take_original_core_limit(1, variables);
}

void check_definition(std::string_view text) {
    // An escape could spell a slash.
    const auto path =
        on_disk(replace_all(replace_all(text, "\\u", "\\t"), "\\U", "\\t"), "main.toml");
    const Variables variables("SET=x\nEMPTY=\nEDF_PATH=" + path.substr(0, path.rfind('/')));
    const auto definition = benchmark::read_definition("main", variables);
    require(definition || !definition.error().empty(), "a refusal has a reason");
}

}  // namespace

Parsers request_parsers() {
    return {{"command", check_command},
            {"pbs", check_pbs},
            {"benchmark", check_benchmark},
            {"definition", check_definition}};
}

}  // namespace slurmgate::fuzz
