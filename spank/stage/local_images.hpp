// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>

#include "spank/stage/run.hpp"

namespace slurmgate::benchmark {

/// Copies an image to every node when an srun first asks for it.
class LocalImages {
  public:
    explicit LocalImages(Run& run);
    LocalImages(const LocalImages&) = delete;
    LocalImages& operator=(const LocalImages&) = delete;
    ~LocalImages();

    /// Empty if no srun can ask.
    const std::string& socket_path() const { return path_; }
    /// Readable when one does.
    int descriptor() const { return socket_.get(); }
    /// Answers those that are waiting. Returns the seconds that it has spent on copies.
    double serve();

  private:
    std::string copy_of(const std::string& image);
    StepResult send(const std::string& image, const std::string& name, std::uint64_t bytes);

    Run& run_;
    std::string path_;
    Descriptor socket_;
    /// By the image's path, size and time. Empty for one that could not be copied.
    std::map<std::string, std::string> copies_;
    StepResult result_;
};

}  // namespace slurmgate::benchmark
