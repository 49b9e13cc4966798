// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/runtime/protocol.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <tuple>

namespace slurmgate::benchmark {
namespace {

// Slurm keeps lines of up to 1,024 bytes together.
constexpr std::size_t longest_part = 700;
constexpr char more_follows = '+';
constexpr char reply_ends = '.';

}  // namespace

Json bytes_json(std::string_view bytes) {
    return std::vector<unsigned char>(bytes.begin(), bytes.end());
}

std::string bytes_of(const Json& json) {
    std::string bytes;
    for (const auto& byte : json.items())
        bytes += static_cast<char>(static_cast<int>(byte.number().value_or(0)));
    return bytes;
}

Pipe open_pipe() {
    std::array<int, 2> ends{-1, -1};
    std::ignore = pipe2(ends.data(), O_CLOEXEC);
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Strings LineReader::read() {
    std::string chunk(65'536, '\0');
    const auto count = ::read(source_.get(), chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) source_ = Descriptor();
    if (count > 0) rest_.append(chunk, 0, count);
    const auto whole = rest_.rfind('\n') + 1;
    Strings lines = split(std::string_view(rest_).substr(0, whole), "\n");
    rest_.erase(0, whole);
    return lines;
}

std::string encode_reply(const std::string& node, const Json& reply) {
    const std::string text = reply.compact();
    std::string lines;
    for (std::size_t at = 0; at < text.size(); at += longest_part) {
        lines += fmt::format("{} {}{}\n", node, text.substr(at, longest_part),
                             at + longest_part < text.size() ? more_follows : reply_ends);
    }
    return lines;
}

std::string encode_heartbeat(const std::string& node) {
    return fmt::format("{} {}\n", node, more_follows);
}

std::pair<std::string, Json> ReplyDecoder::add(std::string_view line) {
    const auto space = line.find(' ');
    if (space == line.npos || space + 1 == line.size()) return {};
    const std::string node(line.substr(0, space));
    parts_[node] += line.substr(space + 1, line.size() - space - 2);
    if (line.back() != reply_ends) return {node, {}};
    return {node, Json::parse(std::exchange(parts_[node], "")).value_or(Json())};
}

}  // namespace slurmgate::benchmark
