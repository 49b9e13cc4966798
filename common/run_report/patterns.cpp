// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/run_report/patterns.hpp"

#include <glib.h>

#include "common/benchmark/environment.hpp"

namespace slurmgate::benchmark {
namespace {

// GLib's and not RE2, which would tie slurmgate-stage to the C++ runtime of the job's modules.
Result<std::shared_ptr<GRegex>> compile_expression(const std::string& pattern) {
    GError* error = nullptr;
    GRegex* expression = g_regex_new(
        pattern.c_str(), GRegexCompileFlags(G_REGEX_RAW | G_REGEX_OPTIMIZE), {}, &error);
    if (expression != nullptr) return std::shared_ptr<GRegex>(expression, g_regex_unref);
    const std::string message = error->message;
    g_error_free(error);
    return failure("'{}' is not a regular expression: {}", pattern,
                   message.substr(message.rfind(": ") + 2));
}

using Match = std::unique_ptr<GMatchInfo, decltype(&g_match_info_free)>;

Match match_in(const GRegex& expression, std::string_view line) {
    GMatchInfo* found = nullptr;
    const bool matches =
        g_regex_match_full(&expression, line.data(), static_cast<gssize>(line.size()), 0, {},
                           &found, nullptr) != 0;
    Match match(found, g_match_info_free);
    if (!matches) match.reset();
    return match;
}

std::string_view group_of(const Match& match, int group, std::string_view line) {
    int start = -1;
    int end = -1;
    g_match_info_fetch_pos(match.get(), group, &start, &end);
    return start < 0 ? std::string_view() : trim(line.substr(start, end - start));
}

}  // namespace

Result<OutputPatterns> OutputPatterns::compile(std::string_view metrics,
                                               const std::string& success) {
    OutputPatterns patterns;
    patterns.metrics_ = parse_metric_patterns(metrics).value_or(std::vector<MetricPattern>());
    for (const auto& metric : patterns.metrics_) {
        const auto expression = compile_expression(metric.pattern);
        if (!expression) return failure("--benchmark-metric: {}", expression.error());
        if (g_regex_get_capture_count(expression->get()) < (metric.finds_names() ? 2 : 1))
            return failure("--benchmark-metric: put parentheses around {} in '{}'",
                           metric.finds_names() ? "the name and around the value" : "the value",
                           metric.pattern);
        for (const char* bare : {"(S+", "(d+", "(w+", "s+(", "s*("}) {
            const auto at = metric.pattern.find(bare);
            if (at != std::string::npos &&
                (*bare == '(' || at == 0 || metric.pattern[at - 1] != '\\'))
                return failure(
                    "--benchmark-metric: '{}' seems to have lost a backslash; in an #SBATCH line, "
                    "write each one twice",
                    metric.pattern);
        }
        patterns.expressions_.push_back(*expression);
    }
    if (success.empty()) return patterns;
    const auto expression = compile_expression(success);
    if (!expression) return failure("--benchmark-success: {}", expression.error());
    patterns.success_ = *expression;
    return patterns;
}

void OutputPatterns::find_metrics(std::string_view line, const OnMetric& on_metric) const {
    for (std::size_t at = 0; at < metrics_.size(); ++at) {
        const MetricPattern& metric = metrics_[at];
        const Match match = match_in(*expressions_[at], line);
        if (!match) continue;
        const std::string name(metric.finds_names() ? group_of(match, 1, line) : metric.name);
        const auto value = group_of(match, metric.finds_names() ? 2 : 1, line);
        if (name.empty() || value.empty()) continue;
        Reading reading = parse_reading(value);
        // Scripts often print their environment, which a pattern for any name would take in.
        if (metric.finds_names() && ProcessEnvironment().get(name) == value) continue;
        if (auto* text = std::get_if<std::string>(&reading.value);
            text != nullptr && metric.finds_names())
            *text = names_secret(name) ? hidden_secret : secrets_.hidden_in({*text}).front();
        if (reading.unit.empty() && std::holds_alternative<double>(reading.value))
            reading.unit = metric.unit;
        on_metric(metric, name, std::move(reading));
    }
}

bool OutputPatterns::shows_success(std::string_view line) const {
    return success_ && match_in(*success_, line);
}

}  // namespace slurmgate::benchmark
