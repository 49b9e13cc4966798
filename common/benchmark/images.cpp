// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/images.hpp"

#include <optional>
#include <string_view>
#include <utility>

namespace slurmgate::benchmark {
namespace {

void add(ImageSources& sources, ImageSource::Kind kind, std::string_view name) {
    ImageSource source{kind, std::string(name)};
    if (!name.empty() && !contains(sources, source)) sources.push_back(std::move(source));
}

std::string first_set(const Environment& environment, const Names& variables) {
    for (const auto& name : variables) {
        if (const auto value = environment.get(name); value && !value->empty()) return *value;
    }
    return {};
}

// Slurm shows another plugin's option under one name in the command that got it, and under
// another in the job.
std::string other_option(const Environment& environment, const std::string& plugin_and_option) {
    const std::string own = "_SLURM_SPANK_OPTION_" + plugin_and_option;
    return first_set(environment, {own, "SLURM_SPANK_" + own});
}

// IMAGE[:MOUNT][,IMAGE[:MOUNT]]. uenv's older mount helper put file:// before each image.
void add_uenv_images(const Environment& environment, ImageSources& sources) {
    constexpr std::string_view scheme = "file://";
    // At submission uenv's plugin may not have made its list yet.
    std::string list = first_set(environment, {"UENV_MOUNT_LIST"});
    for (const char* option : {"uenv_mount_uenv", "uenv_uenv"}) {
        if (list.empty()) list = other_option(environment, option);
    }
    if (list.empty()) list = first_set(environment, {"SLURM_UENV"});
    for (std::string entry : split(list)) {
        if (entry.starts_with(scheme)) entry.erase(0, scheme.size());
        add(sources, is_image_path(entry) ? ImageSource::Kind::file : ImageSource::Kind::uenv_label,
            entry.substr(0, entry.rfind(":/")));
    }
}

void add_container_images(const Environment& environment, ImageSources& sources) {
    std::string image = other_option(environment, "pyxis_container_image");
    if (image.empty()) image = first_set(environment, {"PYXIS_CONTAINER_IMAGE"});
    if (is_image_path(image)) add(sources, ImageSource::Kind::file, image);
    add(sources, ImageSource::Kind::definition, other_option(environment, "pyxis_environment"));
}

}  // namespace

ImageSources images_to_stripe(const RunOptions& run_options, const Environment& environment) {
    ImageSources sources;
    if (run_options.striping) {
        if (run_options.striping->mode == Striping::Mode::off) return sources;
        add_uenv_images(environment, sources);
        add_container_images(environment, sources);
    }
    for (const auto& file : run_options.stripe_files) add(sources, ImageSource::Kind::file, file);
    return sources;
}

}  // namespace slurmgate::benchmark
