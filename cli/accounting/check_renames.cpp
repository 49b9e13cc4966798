// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/wanted.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {

void check_renames(const Site& site, const Records& wanted, const Records& actual,
                   const History& history, Diagnostics& diagnostics) {
    const SiteIndex index(site);
    Names gone = history.budgets;
    std::erase_if(
        gone, [&](const auto& name) { return index.account(index.current_name(name)) != nullptr; });
    // The same people, or the same accounts below it.
    const auto takes_over = [&](const std::string& name, const std::string& old) {
        return std::ranges::any_of(wanted, [&](const auto& record) {
            const auto& [id, values] = record;
            if (id.kind == RecordId::Kind::user)
                return id.name == name && actual.contains(RecordId::of_user(old, id.user));
            return value_of(values, setting::parent) == name &&
                   value_in(actual, id, setting::parent) == old;
        });
    };
    for (const auto& account : site.accounts) {
        if (!account.budget || account.former_names ||
            actual.contains(RecordId::of_account(account.name)))
            continue;
        const auto old = std::ranges::find_if(
            gone, [&](const auto& one) { return takes_over(account.name, one); });
        if (old == gone.end()) continue;
        diagnostics.error(
            account.place,
            fmt::format("account '{}' seems to be '{}' under a new name, and would get back what "
                        "that has used of its budget",
                        account.name, *old),
            fmt::format("add 'formerly: [{}]', or 'formerly: []' if it is a new project", *old));
    }
}

}  // namespace slurmgate
