// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/request.hpp"

namespace slurmgate::benchmark {
namespace {

// One spelling for each state of a toggle, since the controller and users' scripts read it too.
std::string canonical(const Option& option, std::string text) {
    if (!option.may_be_bare()) return text;
    // Slurm passes a bare flag on as "" or as "(null)", depending on the path that it takes.
    if (text.empty() || text == "(null)") return "1";
    const auto on = parse_switch(text);
    // `true` and `false` are commands.
    if (!on || (option.kind == Option::Kind::command && (text == "true" || text == "false")))
        return text;
    return *on ? "1" : "off";
}

}  // namespace

Request Request::from(const Environment& environment) {
    Request inherited;
    Request variables;
    for (const auto& option : options()) {
        const auto handed_down = environment.get(option.inherited_variable());
        if (handed_down) inherited.set(option, *handed_down);
        // `store` writes both, so a variable is the user's own only where the two differ.
        const auto text = environment.get(option.variable());
        if (text && !trim(*text).empty() && text != handed_down) variables.set(option, *text);
    }
    inherited.override_with(variables);
    return inherited;
}

void Request::add_flag(const Option& option, const char* text) {
    std::string value = text == nullptr ? "" : text;
    if (const auto* earlier = text_of(option); earlier && option.kind == Option::Kind::paths) {
        // sbatch reads its command line twice, so the same path comes again. The space keeps the
        // comma from following a backslash.
        value = parse_paths(*earlier + " ," + value).map(paths_text).value_or(value);
    }
    if (const auto* earlier = text_of(option); earlier && option.kind == Option::Kind::lines) {
        Strings lines = split(*earlier + "\n" + value, "\n");
        drop_repeated(lines);
        value = join(lines, "\n");
    }
    set(option, std::move(value));
}

void Request::override_with(const Request& later) {
    if (const auto* text = later.text_of(main_option()); text && *text == "off") {
        drop(Option::Scope::inherited);
    }
    for (const auto& [option, text] : later.given_) set(*option, text);
}

void Request::make_paths_absolute(const std::string& directory, const std::string& home) {
    const auto absolute = [](std::string path, const std::string& base, const std::string& tilde) {
        if (path.starts_with("~/") && !tilde.empty()) path.replace(0, 1, tilde);
        return path.starts_with('/') ? path : fmt::format("{}/{}", base, path);
    };
    for (auto& [option, text] : given_) {
        if (option->kind == Option::Kind::pattern) {
            text = absolute(text, replace_all(directory, "%", "%%"), replace_all(home, "%", "%%"));
        }
        if (option->kind != Option::Kind::paths) continue;
        auto paths = parse_paths(text);
        if (!paths) continue;
        for (auto& path : *paths) {
            path = absolute(path, directory, home);
            while (path.size() > 1 && path.ends_with('/')) path.pop_back();
        }
        text = paths_text(*paths);
    }
}

void Request::store(Environment& environment) const {
    for (const auto& option : options()) {
        for (const auto& name : {option.variable(), option.inherited_variable()}) {
            if (const auto* text = text_of(option)) {
                environment.set(name, *text);
            } else {
                environment.unset(name);
            }
        }
    }
}

Names Request::drop(Option::Scope scope) {
    Names flags;
    for (const auto& given : given_) {
        if (given.option->scope == scope) flags.push_back(fmt::format("--{}", given.option->name));
    }
    std::erase_if(given_, [&](const Given& given) { return given.option->scope == scope; });
    return flags;
}

const std::string* Request::text_of(const Option& option) const {
    for (const auto& given : given_) {
        if (given.option == &option) return &given.text;
    }
    return nullptr;
}

RunOptions Request::parse(const PluginConfig& config, Messages& problems) const {
    RunOptions run_options{.stage_timeout = config.stage_timeout};
    for (const auto& option : options()) {
        const auto* text = text_of(option);
        if (text == nullptr) continue;
        if (const auto applied = option.apply(*text, config, run_options); !applied) {
            problems.push_back(describe_bad_value(option.variable(), *text, applied.error()));
        }
    }
    if (!run_options.metric_patterns.empty() && !run_options.report)
        problems.emplace_back(
            "--benchmark-metric needs --benchmark-report, which holds the metrics");
    if (run_options.output && !run_options.reads_output())
        problems.emplace_back("--benchmark-output needs --benchmark-metric or --benchmark-success");
    return run_options;
}

void Request::set(const Option& option, std::string text) {
    if (const auto* earlier = text_of(option); earlier && option.kind == Option::Kind::tags) {
        auto later = parse_tags(text);
        if (later) {
            later->merge(parse_tags(*earlier).value_or(Tags()));
            text = tags_text(*later);
        }
    }
    std::erase_if(given_, [&](const Given& given) { return given.option == &option; });
    given_.push_back({&option, canonical(option, std::move(text))});
}

void forget_command_options(Environment& environment) {
    for (const auto& option : options()) {
        if (option.scope != Option::Scope::command) continue;
        environment.unset(option.variable());
        environment.unset(option.inherited_variable());
        environment.unset(option.spank_name());
    }
}

std::string describe_bad_value(std::string_view name, std::string_view text,
                               std::string_view reason) {
    constexpr std::size_t longest_shown = 80;
    return fmt::format("{}={}{}: {}", name, printable(text.substr(0, longest_shown)),
                       text.size() > longest_shown ? "..." : "", reason);
}

}  // namespace slurmgate::benchmark
