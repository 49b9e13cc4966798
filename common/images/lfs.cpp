// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/lfs.hpp"

#include <algorithm>
#include <cerrno>

#include "common/base/process.hpp"

namespace slurmgate::benchmark {
namespace {

using Cause = Completion::Cause;

Result<Completion> run(const Lfs& lfs, Arguments arguments) {
    arguments.insert(arguments.begin(), lfs.program);
    lfs.on_command(arguments);
    const auto left = lfs.deadline - std::chrono::steady_clock::now();
    return run_process({.arguments = std::move(arguments),
                        .timeout = std::chrono::ceil<std::chrono::milliseconds>(left),
                        .keep_waiting = lfs.keep_waiting});
}

std::string first_line(std::string_view text) {
    constexpr std::size_t longest_shown = 500;
    text = trim(text);
    return std::string(text.substr(0, std::min(text.find('\n'), longest_shown)));
}

tl::unexpected<std::string> failed(std::string_view verb, const Completion& end) {
    if (end.cause == Cause::timed_out) {
        return failure("lfs {} did not finish within --benchmark-stage-timeout", verb);
    }
    if (end.cause != Cause::exited) return failure("lfs {} was killed", verb);
    // Lustre 2.16 prints a usage error on standard output.
    const std::string words = first_line(end.errors.empty() ? end.output : end.errors);
    return failure("lfs {} exited with {}{}{}", verb, end.code, words.empty() ? "" : ": ", words);
}

Result<> change_layout(const Lfs& lfs, Arguments arguments, const std::string& path) {
    const std::string verb = arguments.front();
    arguments.push_back(path);
    const auto end = run(lfs, std::move(arguments));
    if (!end) return tl::make_unexpected(end.error());
    if (!end->succeeded()) return failed(verb, *end);
    return {};
}

Arguments with_stripes(Arguments arguments, const Striping& striping, const std::string& pool) {
    arguments.insert(arguments.end(), {"--stripe-count", std::to_string(striping.count),
                                       "--stripe-size", stripe_size_text(striping.stripe_bytes)});
    if (!pool.empty()) arguments.insert(arguments.end(), {"--pool", pool});
    return arguments;
}

}  // namespace

Result<std::optional<Layout>> Lfs::layout(const std::string& path, std::uint64_t file_bytes) const {
    const auto end = run(*this, {"getstripe", path});
    if (!end) return tl::make_unexpected(end.error());
    // lfs exits with the errno of its ioctl.
    if (end->cause == Cause::exited && end->code == ENOTTY) return std::nullopt;
    if (!end->succeeded()) return failed("getstripe", *end);
    const std::string_view output = end->output;
    return parse_layout(output.substr(output.starts_with(path) ? path.size() : 0), file_bytes);
}

Result<> Lfs::migrate(const std::string& path, const Layout& layout, const Striping& striping,
                      const std::string& pool) const {
    if (layout.mirrors.size() < 2) {
        const std::string own = layout.mirrors.empty() ? "" : layout.mirrors.front().pool;
        // The default mode stalls every reader, and several such migrations at once can hang a 2.15
        // storage server.
        return change_layout(
            *this, with_stripes({"migrate", "--non-block"}, striping, pool.empty() ? own : pool),
            path);
    }
    // A migration would leave one mirror. So each narrow one goes once a wide one has been added.
    for (const auto& mirror : layout.mirrors) {
        if (mirror.is_stale || mirror.targets >= striping.count) continue;
        Arguments extend = with_stripes({"mirror", "extend", "-N"}, striping, mirror.pool);
        if (mirror.is_preferred) extend.emplace_back("--flags=prefer");
        auto replaced = change_layout(*this, extend, path).and_then([&] {
            return change_layout(
                *this, {"mirror", "split", "--destroy", "--mirror-id", std::to_string(mirror.id)},
                path);
        });
        if (!replaced) return replaced;
    }
    return {};
}

}  // namespace slurmgate::benchmark
