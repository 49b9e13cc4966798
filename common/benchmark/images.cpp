// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/images.hpp"

#include <optional>
#include <string_view>
#include <utility>

#include "common/benchmark/run_variables.hpp"

namespace slurmgate::benchmark {
namespace {

void add(ImageSources& sources, ImageSource::Kind kind, std::string_view name,
         std::string repository = {}) {
    ImageSource source{kind, std::string(name), std::move(repository)};
    if (!name.empty() && !contains(sources, source)) sources.push_back(std::move(source));
}

std::string first_set(const Environment& environment, const Names& variables) {
    for (const auto& name : variables) {
        if (const auto value = environment.get(name); value && !value->empty()) return *value;
    }
    return {};
}

// The plugin has had two names.
std::string uenv_option(const Environment& environment, const std::string& option) {
    const std::string value = other_option(environment, "uenv_mount_" + option);
    return value.empty() ? other_option(environment, "uenv_" + option) : value;
}

// IMAGE[:MOUNT][,IMAGE[:MOUNT]]. Until uenv's plugin has run, UENV_MOUNT_LIST describes the
// session from which the job is submitted.
std::string uenv_list(const Environment& environment, Moment moment) {
    std::string mounted = first_set(environment, {"UENV_MOUNT_LIST"});
    std::string asked = uenv_option(environment, "uenv");
    if (asked.empty()) asked = first_set(environment, {"SBATCH_UENV"});
    if (moment == Moment::submission && !asked.empty()) return asked;
    if (moment == Moment::launch && !mounted.empty()) return mounted;
    if (uenv_option(environment, "uenv_passthrough") == "ignore") return {};
    if (!mounted.empty()) return mounted;
    return asked.empty() ? first_set(environment, {"SLURM_UENV"}) : asked;
}

void add_uenv_images(const Environment& environment, Moment moment, ImageSources& sources) {
    // uenv's older mount helper put this before each image.
    constexpr std::string_view scheme = "file://";
    std::string repository = uenv_option(environment, "repo");
    if (repository.empty()) repository = first_set(environment, {"SBATCH_UENV_REPO"});
    for (std::string entry : split(uenv_list(environment, moment))) {
        if (entry.starts_with(scheme)) entry.erase(0, scheme.size());
        const std::string name = entry.substr(0, entry.rfind(":/"));
        if (is_image_path(entry)) {
            add(sources, ImageSource::Kind::file, name);
        } else {
            add(sources, ImageSource::Kind::uenv_label, name, repository);
        }
    }
}

std::string container_image(const Environment& environment) {
    const std::string image = other_option(environment, "pyxis_container_image");
    return image.empty() ? first_set(environment, {"PYXIS_CONTAINER_IMAGE"}) : image;
}

}  // namespace

std::string other_option(const Environment& environment, const std::string& plugin_and_option) {
    const std::string own = "_SLURM_SPANK_OPTION_" + plugin_and_option;
    return first_set(environment, {own, "SLURM_SPANK_" + own});
}

bool starts_container(const Environment& environment) {
    return !container_image(environment).empty() ||
           !other_option(environment, "pyxis_environment").empty();
}

ImageSources images_in_use(const Environment& environment, Moment moment) {
    ImageSources sources;
    add_uenv_images(environment, moment, sources);
    if (const auto image = container_image(environment); is_image_path(image))
        add(sources, ImageSource::Kind::file, image);
    add(sources, ImageSource::Kind::definition, other_option(environment, "pyxis_environment"));
    return sources;
}

ImageSources images_to_stripe(const RunOptions& run_options, const Environment& environment,
                              Moment moment) {
    if (run_options.striping && run_options.striping->mode == Striping::Mode::off) return {};
    // With local images, a step stripes only those that it could not have copied.
    ImageSources sources = run_options.striping && !run_options.local_images
                               ? images_in_use(environment, moment)
                               : ImageSources();
    if (const auto directory = environment.get(run_node_directory_variable))
        std::erase_if(sources, [&](const ImageSource& source) {
            return source.name.starts_with(*directory);
        });
    for (const auto& file : run_options.stripe_files) add(sources, ImageSource::Kind::file, file);
    return sources;
}

Names images_among(const Arguments& words) {
    Names images;
    for (const auto& word : words) {
        if (!word.starts_with('-') && word.find("://") == word.npos &&
            (word.ends_with(".sif") || word.ends_with(".sqsh") || word.ends_with(".sqfs") ||
             word.ends_with(".squashfs")))
            add_once(images, word);
    }
    return images;
}

}  // namespace slurmgate::benchmark
