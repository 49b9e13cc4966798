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

    bool operator==(const ImageSource&) const = default;
};
using ImageSources = std::vector<ImageSource>;

/// The images that a step should stripe, each once. Reads no disk.
ImageSources images_to_stripe(const RunOptions& run_options, const Environment& environment);

/// uenv and pyxis take anything else for a label or a registry's name.
inline bool is_image_path(const std::string& name) {
    return name.starts_with('/') || name.starts_with('.');
}

}  // namespace slurmgate::benchmark
