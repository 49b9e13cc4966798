// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/commands.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "common/base/shell.hpp"
#include "common/benchmark/images.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t longest_command = 1000;

/// Goes through the words of a command, to find the image of `apptainer exec` and the like.
class ApptainerReader {
  public:
    bool is_image(const std::string& word) {
        const std::string previous = std::exchange(previous_, word);
        const auto program = std::string_view(word).substr(word.rfind('/') + 1);
        if (program == "apptainer" || program == "singularity") {
            place_ = Place::before_verb;
        } else if (place_ == Place::before_verb && !word.starts_with('-')) {
            place_ = word == "exec" || word == "run" || word == "shell" ? Place::before_image
                                                                        : Place::elsewhere;

        } else if (place_ == Place::before_image && !images_among({word}).empty() &&
                   !contains(Names{"-o", "--overlay", "-B", "--bind"}, previous)) {
            place_ = Place::elsewhere;
            return true;
        } else if (word == "-w" || word == "--writable" ||
                   (place_ == Place::before_image && !word.starts_with('-') &&
                    !previous.starts_with('-'))) {
            // The image is to be changed, or is a directory or in a registry.
            place_ = Place::elsewhere;
        }
        return false;
    }

  private:
    enum class Place { elsewhere, before_verb, before_image };
    Place place_ = Place::elsewhere;
    std::string previous_;
};

}  // namespace

std::string recorded_command(const Arguments& words, const Secrets& secrets) {
    // More words than these would not fit.
    const auto count = static_cast<std::ptrdiff_t>(std::min(words.size(), longest_command / 2));
    const Arguments shown = secrets.hidden_in({words.begin(), words.begin() + count});
    const std::string line = shell_line(shown);
    return line.size() > longest_command || shown.size() < words.size()
               ? line.substr(0, longest_command) + "..."
               : line;
}

Arguments with_container_images(Arguments words,
                                const std::function<std::string(const std::string&)>& replace) {
    const bool moves = std::ranges::any_of(words, [](const std::string& word) {
        return word.starts_with("-D") || word.starts_with("--chd");
    });
    const auto replaced = [&](const std::string& path) {
        return moves && !path.starts_with('/') ? path : replace(path);
    };
    constexpr std::string_view option = "--container-image";
    ApptainerReader reader;
    for (std::size_t at = 1; at < words.size(); ++at) {
        std::string& word = words[at];
        const std::size_t value =
            word.starts_with(option) ? std::min(option.size() + 1, word.size()) : 0;
        if (value > 0 || words[at - 1] == option) {
            if (is_image_path(word.substr(value)))
                word = word.substr(0, value) + replaced(word.substr(value));
        } else if (reader.is_image(word)) {
            word = replaced(word);
        } else if (word.find(' ') != word.npos) {
            // A script for `sh -c` may change its directory first.
            ApptainerReader inner;
            for (const auto& part : split(word, " \t\n;")) {
                if (inner.is_image(part) && part.starts_with('/') &&
                    word.find(part) == word.rfind(part))
                    word = replace_all(word, part, replace(part));
            }
        }
    }
    return words;
}

bool is_mpi_daemon(std::string_view program) {
    constexpr std::array daemons{"orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy",
                                 "pmi_proxy"};
    return contains(daemons, program.substr(program.rfind('/') + 1));
}

}  // namespace slurmgate::benchmark
