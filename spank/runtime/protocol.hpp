// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/base/files.hpp"
#include "common/base/json.hpp"
#include "common/base/text.hpp"

// How the supervisor and the residents talk, through the standard streams of the residents' srun.
//
// A request is a line of JSON with an `id`, what to `do`, and the `nodes` that are meant. A reply
// has that `id`, and an `error` if it failed. A resident that ends sends a reply that is `last`.
namespace slurmgate::benchmark {

/// A busy resident gives a sign of life this often.
constexpr std::chrono::seconds heartbeat_period{2};

/// For a path, which need not be UTF-8.
Json bytes_json(std::string_view bytes);
std::string bytes_of(const Json& json);

struct Pipe {
    Descriptor reader;
    Descriptor writer;
};
/// Both ends are invalid if it fails.
Pipe open_pipe();

/// Collects what a descriptor delivers, line by line.
class LineReader {
  public:
    explicit LineReader(Descriptor source = Descriptor()) : source_(std::move(source)) {}

    /// Negative once the input has ended.
    int descriptor() const { return source_.get(); }
    /// Reads once, so it blocks unless there is input.
    Strings read();

  private:
    Descriptor source_;
    std::string rest_;
};

/// Short lines that name the node, since srun mixes the long lines of different tasks.
std::string encode_reply(const std::string& node, const Json& reply);
std::string encode_heartbeat(const std::string& node);

class ReplyDecoder {
  public:
    /// Returns the line's node, and the reply if this line completes one.
    std::pair<std::string, Json> add(std::string_view line);

  private:
    std::map<std::string, std::string> parts_;
};

}  // namespace slurmgate::benchmark
