// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "common/base/result.hpp"

namespace slurmgate {

/// What `errno` stands for; safe in any thread.
std::string error_text(int error_number);

/// Owns a file descriptor.
class Descriptor {
  public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

  private:
    int number_;
};

/// A regular file's bytes. Anything else, such as a pipe that could block, is refused.
Result<std::string> read_file(const std::string& path, std::size_t max_bytes);

Result<> write_all(int descriptor, std::string_view bytes);

/// Readers see the old content or the new, never a part, also after a power cut.
Result<> replace_file(const std::string& path, std::string_view content, mode_t mode);

/// What a shell would give a new file. Not for a process whose other threads create files.
mode_t usual_file_mode();

/// `path` made absolute against `base`, without `.`, `..` or a trailing slash. Reads no disk.
std::string normal_path(std::string_view path, std::string_view base);

}  // namespace slurmgate
