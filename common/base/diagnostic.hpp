// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace slurmgate {

struct SourceFile {
    std::string path;
    std::string text;
};

/// A stretch of a source file, in bytes.
struct Place {
    std::shared_ptr<const SourceFile> file;
    std::size_t offset = 0;
    std::size_t length = 0;

    /// Both count from 1; the column counts characters.
    std::size_t line() const;
    std::size_t column() const;
    std::string line_text() const;
    /// `policy.yaml:14:15`.
    std::string to_text() const;
};

enum class Severity { warning, error };

struct Diagnostic {
    Severity severity = Severity::error;
    /// Has no file if the fault concerns the file as a whole, for example if it is missing.
    Place place;
    std::string message;
    std::string help;

    /// One line, for a log.
    std::string summary() const;
    /// With the source line and carets, for a terminal.
    std::string render() const;
};

/// Collects every fault of an input, so that one run shows them all.
class Diagnostics {
  public:
    static constexpr std::size_t max_listed = 200;

    void error(Place place, std::string message, std::string help = {});
    void warning(Place place, std::string message, std::string help = {});

    std::size_t error_count() const { return error_count_; }
    /// Whether another error would still be listed. If not, skip building an expensive help text.
    bool lists_more() const { return error_count_ < max_listed; }
    bool has_errors() const { return error_count_ > 0; }
    /// In the order of their places; at most `max_listed` of each severity.
    std::vector<Diagnostic> sorted() const;

  private:
    std::vector<Diagnostic> listed_;
    std::size_t error_count_ = 0;
    std::size_t warning_count_ = 0;
};

/// "did you mean 'time'?", or "" if none of the `candidates` is close.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace slurmgate
