// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/api/hostlist.hpp"

#include <cstdlib>
#include <memory>

#include "bridge/api/slurm.hpp"

namespace slurmgate::bridge {
namespace {

// Null if Slurm cannot read the text.
auto make_hostlist(const std::string& text) {
    auto* list = slurm_hostlist_create(text.c_str());
    return std::unique_ptr<std::remove_pointer_t<decltype(list)>,
                           decltype(&slurm_hostlist_destroy)>(list, slurm_hostlist_destroy);
}

}  // namespace

Result<Names> expand_hostlist(const std::string& list) {
    const auto hosts = make_hostlist(list);
    if (!hosts) return failure("Slurm cannot read the host list '{}'", printable(list));
    Names names;
    using Name = std::unique_ptr<char, void (*)(void*)>;
    while (const Name name{slurm_hostlist_shift(hosts.get()), std::free})
        names.emplace_back(name.get());
    return names;
}

std::string fold_hostlist(const Names& names) {
    std::string plain = join(names, ",");
    const auto hosts = make_hostlist(plain);
    if (!hosts) return plain;
    slurm_hostlist_uniq(hosts.get());
    std::string folded(2 * plain.size() + 1, '\0');
    const auto length = slurm_hostlist_ranged_string(hosts.get(), folded.size(), folded.data());
    return length < 0 ? plain : folded.substr(0, static_cast<std::size_t>(length));
}

}  // namespace slurmgate::bridge
