// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/jube.hpp"

#include <glib.h>
#include <re2/re2.h>

#include <map>
#include <memory>

#include "common/base/files.hpp"
#include "common/benchmark/metrics.hpp"
#include "common/run_report/recovery.hpp"

namespace slurmgate::reporting {
namespace {

/// A `<pattern>` of JUBE's: a definition in configuration.xml, and a value in analyse.xml.
struct JubePattern {
    std::string work_package;
    std::string name;
    std::string unit;
    std::string text;
};

struct JubeReader {
    std::vector<JubePattern> patterns;
    std::string work_package;

    static void on_element(GMarkupParseContext* /*context*/, const char* element,
                           const char** names, const char** values, void* self,
                           GError** /*error*/) {
        auto& reader = *static_cast<JubeReader*>(self);
        std::map<std::string, std::string> attributes;
        for (; *names != nullptr; ++names, ++values) attributes[*names] = *values;
        if (element == std::string_view("workpackage")) reader.work_package = attributes["id"];
        if (element == std::string_view("pattern"))
            reader.patterns.push_back(
                {reader.work_package, attributes["name"], attributes["unit"]});
    }

    static void on_text(GMarkupParseContext* context, const char* text, gsize length, void* self,
                        GError** /*error*/) {
        if (g_markup_parse_context_get_element(context) == std::string_view("pattern"))
            static_cast<JubeReader*>(self)->patterns.back().text.append(text, length);
    }
};

Result<std::vector<JubePattern>> read_jube_patterns(const std::string& path) {
    constexpr std::size_t longest = 256 << 20;
    const auto text = read_file(path, longest);
    if (!text) return tl::make_unexpected(text.error());
    JubeReader reader;
    const GMarkupParser callbacks{.start_element = JubeReader::on_element,
                                  .text = JubeReader::on_text};
    const std::unique_ptr<GMarkupParseContext, decltype(&g_markup_parse_context_free)> context(
        g_markup_parse_context_new(&callbacks, {}, &reader, nullptr), g_markup_parse_context_free);
    GError* error = nullptr;
    if (g_markup_parse_context_parse(context.get(), text->data(), static_cast<gssize>(text->size()),
                                     &error) != 0 &&
        g_markup_parse_context_end_parse(context.get(), &error) != 0)
        return reader.patterns;
    const std::unique_ptr<GError, decltype(&g_error_free)> owner(error, g_error_free);
    return failure("{}: {}", path, error->message);
}

}  // namespace

Result<std::size_t> add_jube_results(Run& run) {
    // RUNS/000004/000002_STEP/work is the third work package of the fifth run.
    static const RE2 work_directory("(.*/[0-9]{6,})/0*([0-9]+)_[^/]+/work(?:/.*)?");
    std::string top;
    std::string work_package;
    if (!RE2::FullMatch(plain_text(run.document["provenance"]["directory"]), work_directory, &top,
                        &work_package))
        return 0;
    const auto definitions = read_jube_patterns(top + "/configuration.xml");
    if (!definitions) return tl::make_unexpected(definitions.error());
    const auto values = read_jube_patterns(top + "/analyse.xml");
    if (!values) return failure("{}; run 'jube analyse' first", values.error());

    std::size_t added = 0;
    for (const auto& value : *values) {
        // JUBE adds others of its own to each, such as NAME_avg.
        const JubePattern* definition = find_named(*definitions, value.name);
        if (value.work_package != work_package || definition == nullptr || trim(value.text).empty())
            continue;
        const auto reading = benchmark::parse_reading(trim(value.text));
        run.document["metrics"].set(
            value.name, std::visit([](const auto& held) { return Json(held); }, reading.value));
        if (!definition->unit.empty())
            run.document["metric_units"].set(value.name, definition->unit);
        ++added;
    }
    const std::string path = run.path;
    return benchmark::write_report(path, run.document)
        .and_then([&] { return run_from(run.document); })
        .map([&](Run updated) {
            run = std::move(updated);
            run.path = path;
            return added;
        });
}

}  // namespace slurmgate::reporting
