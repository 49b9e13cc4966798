// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/names.hpp"

#include "common/base/hostlist.hpp"
#include "common/yaml/section.hpp"

namespace slurmgate {
namespace {

bool is_plain_name(std::string_view name, std::string_view also) {
    return !name.empty() && name.front() != '-' &&
           is_alphanumeric(name, fmt::format("_-.{}", also));
}

}  // namespace

void check_name(const std::string& name, const Place& place, Diagnostics& diagnostics,
                std::string_view also) {
    if (is_plain_name(name, also)) return;
    diagnostics.error(place, fmt::format("'{}' is not a name that Slurm can hold", name),
                      name.find(' ') != std::string::npos
                          ? "separate names with commas"
                          : "use letters, digits, '_', '-' and '.'");
}

Names read_names(const yaml::Node* node, Diagnostics& diagnostics, std::string_view also) {
    Names names;
    for (const auto& item : scalars_of(node, diagnostics)) {
        check_name(item.text, item.place, diagnostics, also);
        add_once(names, item.text);
    }
    return names;
}

Result<std::string> parse_nodes(const std::string& list) {
    if (lower(list) == "all") return "ALL";
    std::string compact = join(split(list), ",");
    if (!is_plain_name(compact, "[],"))
        return failure("'{}' is not a list of nodes such as n[1-4],gpu1", list);
    return count_hosts(compact).map([&](std::size_t) { return compact; });
}

}  // namespace slurmgate
