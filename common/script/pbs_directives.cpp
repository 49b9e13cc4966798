// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/script/pbs_directives.hpp"

#include <algorithm>
#include <cstddef>

#include "common/script/words.hpp"

namespace slurmgate::pbs {
namespace {

constexpr std::size_t max_directive_bytes = 65536;
// sbatch looks for #PBS lines until it has passed this many lines that are not comments.
constexpr std::size_t max_other_lines = 100;
constexpr std::string_view mark = "#pbs";
constexpr std::string_view letters_with_value = "aAcCdejJklmMNopPqrRStuvwW";
constexpr std::string_view letters_alone = "fhInVXz";
// No release of sbatch takes them all.
constexpr std::string_view letters_new_to_sbatch = "dfnPRwX";

// sbatch takes `key`'s value up to `end`, and so runs on into the next chunk or resource.
bool misreads(std::string_view list, std::string_view key, char end, std::string_view allowed) {
    for (auto at = list.find(key); at != std::string_view::npos; at = list.find(key, at)) {
        at += key.size();
        const auto stop = std::min(list.find_first_not_of(allowed, at), list.size());
        if (stop == at || (stop < list.size() && list[stop] != end)) return true;
    }
    return false;
}

bool stops_sbatch(const std::string& list) {
    constexpr std::string_view digits = "0123456789";
    return misreads(list, "select=", ':', digits) || misreads(list, "ncpus=", ':', digits) ||
           misreads(list, "mpiprocs=", ':', digits) ||
           misreads(list, "mem=", ',', "0123456789kmgtb");
}

// sbatch finds its keys also at the end of other names, and takes a node's property for its name.
bool misleads_sbatch(const Directive& resource) {
    for (const std::string_view key : {"walltime", "nodes", "file", "nice", "proc"}) {
        if (resource.name.ends_with(key) && resource.name != key) return true;
    }
    if (resource.name != "nodes") return false;
    for (const auto& kind : split(resource.value, "+")) {
        const Strings items = split(kind, ":");
        for (std::size_t at = 0; at < items.size(); ++at) {
            const bool is_count =
                at == 0 && items[at].find_first_not_of("0123456789") == std::string::npos;
            if (!is_count && !items[at].starts_with("ppn=") && !items[at].starts_with("gpus="))
                return true;
        }
    }
    return false;
}

void add_resources(std::string_view list, Script& script) {
    script.stops_sbatch = script.stops_sbatch || stops_sbatch(lower(list));
    for (const auto& item : split(list)) {
        // PBS Pro also takes `ncpus=4:mem=8gb` without a select.
        const std::string first = lower(item.substr(0, item.find('=')));
        const bool is_chunk = first == "ncpus" || first == "mem" || first == "ngpus";
        for (const auto& one : is_chunk ? split(item, ":") : Strings{item}) {
            script.directives.push_back(to_directive(one));
            script.stops_sbatch = script.stops_sbatch || misleads_sbatch(script.directives.back());
        }
    }
}

void add_option(char letter, std::string value, Script& script) {
    script.stops_sbatch = script.stops_sbatch || contains(letters_new_to_sbatch, letter);
    // Torque's -t is PBS Pro's -J, and its -w is as good as its -d.
    if (letter == 't') letter = 'J';
    if (letter == 'w') letter = 'd';
    script.directives.push_back({{'-', letter}, std::move(value)});
}

Result<> add_directives(const Arguments& words, Script& script) {
    for (std::size_t at = 0; at < words.size(); ++at) {
        std::string_view rest = words[at];
        if (rest.size() < 2 || rest.front() != '-') {
            return failure("'{}' is no option; a list of resources takes no spaces", excerpt(rest));
        }
        for (rest.remove_prefix(1); !rest.empty() && contains(letters_alone, rest.front());
             rest.remove_prefix(1)) {
            add_option(rest.front(), "", script);
        }
        if (rest.empty()) continue;
        const char letter = rest.front();
        if (!contains(letters_with_value, letter))
            return failure("'{}' is not an option that Slurm knows", excerpt(words[at]));
        if (rest.size() == 1 && ++at == words.size()) return failure("-{} needs a value", letter);
        const std::string value(rest.size() == 1 ? words[at] : rest.substr(1));
        if (letter == 'l') {
            add_resources(value, script);
        } else if (letter == 'W') {
            const auto equals = value.find('=');
            script.directives.push_back(
                {"-W " + lower(value.substr(0, equals)), value.substr(equals + 1)});
        } else {
            add_option(letter, value, script);
        }
    }
    return {};
}

// Indented or in other letter case, which sbatch overlooks.
bool is_loose_directive(std::string_view line) {
    return lower(line.substr(0, mark.size())) == mark &&
           trim(line.substr(mark.size())).starts_with('-');
}

}  // namespace

Directive to_directive(std::string_view resource) {
    const auto equals = std::min(resource.find('='), resource.size());
    return {lower(resource.substr(0, equals)),
            std::string(resource.substr(std::min(equals + 1, resource.size())))};
}

const std::string* Script::find(std::string_view name) const {
    const auto found = std::find_if(directives.rbegin(), directives.rend(),
                                    [&](const auto& one) { return one.name == name; });
    return found == directives.rend() ? nullptr : &found->value;
}

Names Script::left_to_sbatch() const {
    Names names = split(fmt::format("-a,-v,-W umask,{}", resources_left_to_sbatch));
    std::erase_if(names, [&](const auto& name) { return find(name) == nullptr; });
    // By the time the controller has the job, sbatch may have joined it to its own directory.
    if (const auto* directory = find("-d"); directory != nullptr && !directory->starts_with('/'))
        names.emplace_back("-d");
    return names;
}

Script read_script(std::string_view text) {
    Script script;
    bool in_header = true;
    std::size_t other_lines = 0;
    std::size_t pbs_bytes = 0;
    std::size_t sbatch_bytes = 0;
    for (std::size_t number = 1; !text.empty() && (in_header || other_lines <= max_other_lines);
         ++number) {
        const auto raw = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(raw.size() + 1, text.size()));
        const auto line = trim(raw);
        if (!raw.starts_with('#')) ++other_lines;
        in_header = in_header && (line.empty() || line.starts_with('#'));
        if (constexpr std::string_view own = "#SBATCH"; in_header && raw.starts_with(own)) {
            sbatch_bytes += line.size();
            if (sbatch_bytes > max_directive_bytes) continue;
            const Arguments words = split_directive(line.substr(own.size())).value_or(Names());
            script.sbatch_words.insert(script.sbatch_words.end(), words.begin(), words.end());
        } else if (script.error.empty() &&
                   (raw.starts_with("#PBS") || (in_header && is_loose_directive(line)))) {
            pbs_bytes += line.size();
            if (pbs_bytes > max_directive_bytes) {
                script.error = fmt::format(
                    "the #PBS lines are over the directive limit of {} bytes", max_directive_bytes);
                continue;
            }
            const auto words = split_directive(line.substr(mark.size()));
            const auto added =
                words ? add_directives(*words, script) : Result<>(failure("a quote is not closed"));
            if (!added) script.error = fmt::format("#PBS on line {}: {}", number, added.error());
        }
    }
    return script;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t most = 80;
    const auto start = text.substr(0, most);
    const auto shown = start.substr(0, find_invalid_utf8(start));
    return printable(shown) + (shown.size() < text.size() ? "..." : "");
}

}  // namespace slurmgate::pbs
