// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/load.hpp"

#include "common/load/cross_check.hpp"
#include "common/load/read_caps.hpp"
#include "common/load/read_pbs.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"
#include "common/policy/prices.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

Names read_kept_settings(const yaml::Node* node, Diagnostics& diagnostics) {
    Names kept;
    for (const auto& name : scalars_of(node, diagnostics)) {
        const auto known = std::ranges::find(scheduler_settings, lower(name.text), lower);
        if (known != scheduler_settings.end()) {
            kept.push_back(*known);
        } else {
            diagnostics.error(name.place, fmt::format("'keep' does not take '{}'", name.text),
                              "it takes " + join(scheduler_settings));
        }
    }
    return kept;
}

PolicySettings read_settings(const yaml::Section& section, Diagnostics& diagnostics) {
    PolicySettings settings;
    if (section.choice("mode", {"enforce", "audit"}) == "audit") settings.mode = Mode::audit;
    const auto updates = section.choice("updates", {"enforce", "audit", "off"});
    if (updates == "audit") settings.updates = Mode::audit;
    if (updates == "off") settings.updates = Mode::off;
    settings.log =
        section
            .get(
                "log",
                [](const std::string& path) -> Result<std::string> {
                    if (path.starts_with('/') && !path.ends_with('/')) return path;
                    return failure(
                        "the log needs a file's full path, such as /var/log/slurm/decisions.jsonl");
                })
            .value_or("");
    settings.accept_on_error = section.choice("on_error", {"reject", "accept"}) == "accept";
    settings.exempt = section.names("exempt").value_or(settings.exempt);
    settings.timezone = section.get("timezone", TimeZone::named).value_or(TimeZone());
    settings.pbs = read_pbs_settings(section.find("pbs"), diagnostics);
    return settings;
}

bool has_known_version(const yaml::Node& root, const yaml::Section& section,
                       Diagnostics& diagnostics) {
    const yaml::Node* version = section.find("version");
    if (version == nullptr) {
        diagnostics.error(root.place,
                          root.is_null() ? "the policy is empty" : "the policy has no version",
                          "start the file with 'version: 1'");
    } else if (yaml::expect_scalar(*version, diagnostics) && version->text != "1") {
        diagnostics.error(version->place,
                          fmt::format("this release reads version 1, not '{}'", version->text));
        return false;
    }
    return true;
}

}  // namespace

std::shared_ptr<const Policy> load_policy(const std::string& path, Sources& sources,
                                          Diagnostics& diagnostics) {
    PolicyFiles files(sources, diagnostics);
    const auto file = files.open(path, {});
    auto root = file ? yaml::read(file, files.usage(), diagnostics) : std::nullopt;
    if (!root) return nullptr;
    const Names empty_includes = merge_includes(*root, files, diagnostics);
    const yaml::Section section(*root, schemas::policy, diagnostics);
    if (!has_known_version(*root, section, diagnostics)) return nullptr;

    auto policy = std::make_shared<Policy>();
    static const yaml::Node absent;
    const yaml::Node* given = section.find("settings");
    const yaml::Section settings(given != nullptr ? *given : absent, schemas::settings,
                                 diagnostics);
    policy->settings = read_settings(settings, diagnostics);
    policy->benchmark = read_benchmark(section.find("benchmark"), diagnostics);
    const TimeZone& zone = policy->settings.timezone;
    const auto errors_before_site = diagnostics.error_count();
    policy->site = read_site(section, zone, diagnostics);
    policy->site.kept_settings = read_kept_settings(settings.find("keep"), diagnostics);
    policy->site.leaves_limits_to_slurm = settings.choice("limits", {"plugin", "slurm"}) == "slurm";
    if (diagnostics.error_count() == errors_before_site) cross_check(policy->site, diagnostics);
    read_schedule(section.find("reservations"), zone, policy->site, diagnostics);
    if (!diagnostics.has_errors()) add_fairshare_trees(policy->site, diagnostics);
    if (!diagnostics.has_errors()) settle_caps(policy->site, diagnostics);
    policy->index = std::make_shared<const SiteIndex>(policy->site);
    const auto data = read_data(section.find("data"), files, zone, diagnostics);
    policy->prices = read_prices(section.find("currencies"), data, zone, diagnostics);
    if (const auto& prices = policy->prices) {
        policy->site.prices_gres = prices->reads(RunInput::gres);
        policy->site.prices_gpus =
            prices->reads(RunInput::gpus) || prices->reads(RunInput::node_share);
    }
    const Names currencies = currencies_of(*policy);
    policy->rulebook = std::make_shared<const Rulebook>(
        read_rulebook(section, data, currencies, zone, diagnostics));
    policy->site.exceptions = read_exceptions(section.find("exceptions"), *policy, diagnostics);
    // A section with errors is incomplete, which would cause false errors in the rules.
    if (!diagnostics.has_errors()) {
        check_routes(*policy, diagnostics);
        check_reachability(*policy->rulebook, diagnostics);
    }
    for (const char* key : {"qos", "partitions", "accounts", "reservations", "rules"})
        check_time_spellings(section.find(key), diagnostics);
    policy->tests = std::make_shared<const PolicyTests>(
        read_tests(section.find("tests"), currencies, zone, diagnostics));
    policy->files = files.paths();
    policy->empty_includes = empty_includes;
    policy->globs_named_relatively = files.globs_named_relatively();
    policy->files_named_relatively = files.paths_named_relatively();
    policy->needs_cluster_facts =
        policy->rulebook->reads.test(cluster_facts_bit) || policy->site.uses_database() ||
        !policy->site.partitions.empty() || !policy->site.schedule.empty() ||
        std::ranges::any_of(policy->site.exceptions,
                            [](const auto& one) { return !one.accounts.empty(); });
    return diagnostics.has_errors() ? nullptr : policy;
}

}  // namespace slurmgate
