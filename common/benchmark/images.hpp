// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "common/benchmark/environment.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

/// A job's way of naming an image. Only a program that runs as the user may follow it to a file.
struct ImageSource {
    enum class Kind {
        file,
        uenv_label,
        /// The path or name of an environment definition, as CSCS's --environment takes it.
        definition,
    };
    Kind kind = Kind::file;
    std::string name;
    /// For a label, or empty for uenv's default.
    std::string repository;

    bool operator==(const ImageSource&) const = default;
};
using ImageSources = std::vector<ImageSource>;

/// At submission, uenv's plugin may not yet have seen its options.
enum class Moment { submission, launch };

/// The images that a job or step mounts, each once. Reads no disk.
ImageSources images_in_use(const Environment& environment, Moment moment);
/// Those of them that it should stripe, and the further files.
ImageSources images_to_stripe(const RunOptions& run_options, const Environment& environment,
                              Moment moment);
/// The words that look like the path of a SquashFS or SIF image.
Names images_among(const Arguments& words);

/// Slurm shows another plugin's option under one name in the command that got it, and under
/// another in the job. "" if it is not given.
std::string other_option(const Environment& environment, const std::string& plugin_and_option);
/// Whether pyxis starts a container for the job or step.
bool starts_container(const Environment& environment);

/// uenv and pyxis take anything else for a label or a registry's name.
inline bool is_image_path(const std::string& name) {
    return name.starts_with('/') || name.starts_with('.');
}

}  // namespace slurmgate::benchmark
