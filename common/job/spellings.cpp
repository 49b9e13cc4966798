// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/spellings.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>
#include <vector>

#include "common/base/units.hpp"

namespace slurmgate::spelling {
namespace {

constexpr Count largest_16_bit = 65'535;

// `START=word ...`: the word for the first START that `text` begins with, or "".
std::string by_start(std::string_view text, std::string_view table) {
    for (const auto& entry : split(table, " ")) {
        const Strings pair = split(entry, "=");
        if (text.starts_with(pair.front())) return pair.back();
    }
    return {};
}

std::string governor(std::string_view text) {
    return by_start(text,
                    "co=conservative perf=performance pow=powersave user=userspace onde=ondemand "
                    "sche=schedutil");
}

std::string frequency(std::string_view text) {
    const auto kilohertz = parse_count(text).value_or(0);
    if (kilohertz > 0 && kilohertz < (1U << 31U)) return std::to_string(kilohertz);
    return by_start(text, "lo=low him1=highm1 highm1=highm1 hi=high med=medium");
}

// Those of `known` that `text` lists, in the order of `known`.
Result<Names> chosen(std::string_view text, const Names& known) {
    const Names asked = split(lower(text));
    for (const auto& word : asked) {
        if (!contains(known, word)) return failure("'{}' is not one of {}", word, join(known));
    }
    Arguments words = known;
    std::erase_if(words, [&](const auto& word) { return !contains(asked, word); });
    return words;
}

// Each group is `TYPED=word ...`, of which the last one typed counts; `-` stands for none.
// A word that ends in `:` takes a list, in which `0*2` is `0,0`.
Result<std::string> binding(std::string_view text, const Names& groups) {
    Arguments words(groups.size());
    std::string* list = nullptr;
    for (const auto& item : split(text, ",:=")) {
        const std::string typed = lower(item) + "=";
        bool is_word = false;
        for (std::size_t at = 0; at < groups.size(); ++at) {
            for (const auto& entry : split(groups[at], " ")) {
                if (!entry.starts_with(typed)) continue;
                words[at] = entry.substr(typed.size());
                list = words[at].ends_with(':') ? &words[at] : nullptr;
                is_word = true;
            }
        }
        if (is_word) continue;
        static const RE2 form(R"(((?:0[xX])?[[:xdigit:]]+)(?:\*(\d{1,4}))?)");
        std::string value;
        std::string times;
        if (list == nullptr || !RE2::FullMatch(item, form, &value, &times))
            return failure("'{}' is not a way to bind", item);
        for (Count left = parse_count(times).value_or(1); left > 0; --left)
            *list += (list->ends_with(':') ? "" : ",") + value;
    }
    std::erase_if(words, [](const auto& word) { return word.empty() || word == "-"; });
    if (!words.empty() && words.back().ends_with(':'))
        return failure("'{}' needs a list", words.back());
    return join(words, ",");
}

constexpr const char* verbosity = "q=- quiet=- v=verbose verbose=verbose";

}  // namespace

Result<std::string> distribution(std::string_view text) {
    static const RE2 plane(R"(plane=0*([1-9]\d{0,3}))");
    static const RE2 levels(
        R"((?:(arbitrary|hostfile)|(block|cyclic|\*)(?::(block|f?cyclic|\*)(?::(block|f?cyclic|\*))?)?)?(?:(?:^|,)(pack|nopack))?)");
    const std::string typed = lower(text);
    if (std::string size; RE2::FullMatch(typed, plane, &size)) return "plane=" + size;
    std::string listed;
    std::string nodes;
    std::string sockets;
    std::string cores;
    std::string packing;
    if (!RE2::FullMatch(typed, levels, &listed, &nodes, &sockets, &cores, &packing))
        return failure("'{}' is not a distribution such as block:cyclic or plane=4", text);
    if (!listed.empty()) nodes = "arbitrary";
    if (nodes == "*") nodes = "block";
    if (sockets == "*") sockets = "cyclic";
    if (cores == "*") cores = sockets;
    const auto layout = join(split(join({nodes, sockets, cores}, ":"), ":"), ":");
    return join(split(layout + "," + packing), ",");
}

Result<std::string> cpu_freq(std::string_view text) {
    static const RE2 form(R"((\w+)(?:-(\w+))?(?::(\w+))?)");
    std::string first;
    std::string second;
    std::string third;
    if (RE2::FullMatch(lower(text), form, &first, &second, &third)) {
        if (second.empty() && third.empty() && !governor(first).empty()) return governor(first);
        // Only that governor holds a single frequency, so it goes without saying.
        if (second.empty() && !frequency(first).empty() &&
            (third.empty() || governor(third) == "userspace"))
            return frequency(first);
        if (!frequency(first).empty() && !frequency(second).empty() &&
            third.empty() == governor(third).empty()) {
            return fmt::format("{}-{}{}{}", frequency(first), frequency(second),
                               third.empty() ? "" : ":", governor(third));
        }
    }
    return failure("'{}' is not a frequency such as high, 2400000 or low-high:ondemand", text);
}

std::string signal_name(int number) {
    const char* name = sigabbrev_np(number);
    return name != nullptr ? name : std::to_string(number);
}

int signal_number(std::string_view name) {
    if (const auto number = parse_count(name))
        return *number <= largest_16_bit ? static_cast<int>(*number) : 0;
    for (int number = 1; number < NSIG; ++number) {
        if (lower(signal_name(number)) == lower(name)) return number;
    }
    return 0;
}

Result<std::string> mem_update(std::string_view text) {
    constexpr Count largest = 65'535;
    const Strings parts = split(text, "@");
    const Count margin = parts.size() == 2 ? parse_count(parts[0]).value_or(0) : 0;
    const Duration delay =
        margin > 0 ? parse_slurm_duration(parts[1]).value_or(Duration()) : Duration();
    if (margin > largest || delay == Duration() || delay > Duration(std::chrono::minutes(largest)))
        return failure("'{}' is not a margin in per cent and a delay, such as 20@5", text);
    return fmt::format("{}@{}", margin, delay.rounded_up_to_minutes().whole_minutes().count());
}

Result<std::string> signal(std::string_view text) {
    static const RE2 form(R"((?:(r?b?r?):)?(?:sig)?(\w+)(?:@(\d+))?)");
    std::string flags;
    std::string name;
    std::string lead;
    const bool fits = RE2::FullMatch(lower(text), form, &flags, &name, &lead);
    const auto seconds = parse_count(lead.empty() ? "60" : lead);
    if (!fits || signal_number(name) == 0 || !seconds || *seconds > largest_16_bit)
        return failure("'{}' is not a signal such as USR1@120 or B:TERM", text);
    return fmt::format("{}{}{}{}@{}", contains(flags, 'r') ? "R" : "",
                       contains(flags, 'b') ? "B" : "", flags.empty() ? "" : ":",
                       signal_name(signal_number(name)), *seconds);
}

Result<std::string> cpu_bind(std::string_view text) {
    return binding(text, {verbosity, "one_thread=-",
                          "thread=threads threads=threads core=cores cores=cores socket=sockets "
                          "sockets=sockets ldom=ldoms ldoms=ldoms",
                          "no=none none=none rank=rank rank_ldom=rank_ldom map_cpu=map_cpu: "
                          "mapcpu=map_cpu: mask_cpu=mask_cpu: maskcpu=mask_cpu: map_ldom=map_ldom: "
                          "mapldom=map_ldom: mask_ldom=mask_ldom: maskldom=mask_ldom:"});
}

Result<std::string> mem_bind(std::string_view text) {
    return binding(text, {verbosity, "sort=sort nosort=-", "p=prefer prefer=prefer",
                          "no=none none=none rank=rank local=local map_mem=map_mem: "
                          "mapmem=map_mem: mask_mem=mask_mem: maskmem=mask_mem:"});
}

Result<std::string> open_mode(std::string_view text) {
    auto mode = by_start(lower(text), "a=append t=truncate");
    if (mode.empty()) return failure("'{}' is neither append nor truncate", text);
    return mode;
}

Result<Names> profile(std::string_view text) {
    return chosen(text, {"none", "all", "energy", "task", "lustre", "network"})
        .map([](Arguments words) {
            if (contains(words, "none") || contains(words, "all")) words.resize(1);
            return words;
        });
}

Result<Names> gres_flags(std::string_view text) {
    auto flags = chosen(text, {"disable-binding", "enforce-binding", "one-task-per-sharing",
                               "multiple-tasks-per-sharing", "allow-task-sharing"});
    if (flags && contains(*flags, "disable-binding") && contains(*flags, "enforce-binding"))
        return failure("disable-binding and enforce-binding exclude each other");
    return flags;
}

}  // namespace slurmgate::spelling
