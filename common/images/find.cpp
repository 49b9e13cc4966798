// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/find.hpp"

#include <chrono>
#include <filesystem>
#include <string>
#include <system_error>

#include "common/base/process.hpp"
#include "common/base/shell.hpp"
#include "common/images/definition.hpp"

namespace slurmgate::benchmark {
namespace {

Result<Names> inspect_label(const ImageSource& source, const StripeParams& params) {
    const std::string& label = source.name;
    if (label.starts_with('-')) return failure("not a uenv label");
    Arguments command{params.plugin_config.uenv, "image", "inspect", label, "--format={sqfs}"};
    if (!source.repository.empty())
        command.insert(command.begin() + 1, "--repo=" + source.repository);
    params.trace(StripeParams::commands, "running " + shell_line(command));
    const auto end =
        run_process({.arguments = command, .timeout = params.timeout, .keep_waiting = [&] {
                         return !params.is_stopping();
                     }});
    if (!end) return tl::make_unexpected(end.error());
    if (end->cause != Completion::Cause::exited) return failure("uenv did not answer");
    // uenv 9.1 exits with 0 when nothing matches.
    const Strings lines = split(end->output, "\n");
    if (end->succeeded() && lines.size() == 1 && lines[0].starts_with('/')) return lines;
    const Messages said = split(end->errors + "\n" + end->output, "\n");
    return failure("uenv has no single image with this label{}; see 'uenv image ls'",
                   said.empty() ? "" : " (" + said[0] + ")");
}

Result<Names> defined_files(const std::string& name, const Environment& environment,
                            const StripeParams& params) {
    return read_definition(name, environment).map([&](Definition definition) {
        if (is_image_path(definition.image)) {
            definition.mounted_images.insert(definition.mounted_images.begin(), definition.image);
        } else if (!definition.image.empty()) {
            params.trace(StripeParams::decisions, fmt::format("{}: {} is in a registry, not a file",
                                                              name, definition.image));
        }
        return definition.mounted_images;
    });
}

Result<Names> files_of(const ImageSource& source, const Environment& environment,
                       const StripeParams& params) {
    if (source.kind == ImageSource::Kind::uenv_label) return inspect_label(source, params);
    if (source.kind == ImageSource::Kind::definition)
        return defined_files(source.name, environment, params);
    return Names{source.name};
}

// `..` stays, since it may follow a link.
std::string absolute_path(const std::string& path) {
    std::error_code error;
    const auto full = std::filesystem::absolute(path, error);
    return error ? path : replace_all(full.string(), "/./", "/");
}

}  // namespace

FoundImages find_images(const ImageSources& sources, const Environment& environment,
                        const StripeParams& params) {
    FoundImages found;
    for (const auto& source : sources) {
        const auto files = files_of(source, environment, params);
        if (!files) found.problems.push_back(fmt::format("{}: {}", source.name, files.error()));
        for (const auto& file : files.value_or(Names())) {
            if (file != source.name)
                params.trace(StripeParams::decisions,
                             fmt::format("{} names {}", source.name, file));
            add_once(found.paths, absolute_path(file));
        }
    }
    return found;
}

}  // namespace slurmgate::benchmark
