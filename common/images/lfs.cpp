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

std::optional<Count> field(const Arguments& words, std::string_view name) {
    const auto label = std::find(words.begin(), words.end(), name);
    if (std::distance(label, words.end()) < 2) return std::nullopt;
    // A layout over every target can read as -1.
    if (label[1] == "-1") return max_stripe_count;
    const auto number = parse_count(label[1]);
    return number ? std::optional(*number) : std::nullopt;
}

}  // namespace

Result<Layout> parse_layout(std::string_view output) {
    const auto answer = trim(output);
    if (answer.ends_with("has no stripe info")) return Layout{};
    const Arguments words = split(answer, " \t\n");
    const auto count = field(words, "lmm_stripe_count:");
    const auto bytes = field(words, "lmm_stripe_size:");
    if (count && bytes) return Layout{*count, *bytes};
    return failure("lfs getstripe printed '{}', not a layout", first_line(answer));
}

Result<std::optional<Layout>> Lfs::layout(const std::string& path) const {
    const auto end = run(*this, {"getstripe", "-c", "-S", path});
    if (!end) return tl::make_unexpected(end.error());
    // lfs exits with the errno of its ioctl.
    if (end->cause == Cause::exited && end->code == ENOTTY) return std::nullopt;
    if (!end->succeeded()) return failed("getstripe", *end);
    return parse_layout(end->output);
}

Result<> Lfs::migrate(const std::string& path, const Striping& striping,
                      const std::string& pool) const {
    // The default mode stalls every reader, and several such migrations at once can hang a 2.15
    // storage server.
    Arguments arguments{"migrate",        "--non-block",
                        "--stripe-count", std::to_string(striping.count),
                        "--stripe-size",  stripe_size_text(striping.stripe_bytes)};
    if (!pool.empty()) arguments.insert(arguments.end(), {"--pool", pool});
    arguments.push_back(path);
    const auto end = run(*this, std::move(arguments));
    if (!end) return tl::make_unexpected(end.error());
    if (!end->succeeded()) return failed("migrate", *end);
    return {};
}

}  // namespace slurmgate::benchmark
