// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/chrono.h>

#include <map>

#include "common/base/hostlist.hpp"
#include "common/load/names.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"

namespace slurmgate {
namespace {

// Limited, because each pair of slots that overlap in time is compared.
constexpr std::size_t max_slots = 2000;
// Past this, an overlap is left for Slurm to refuse.
constexpr std::size_t max_names_compared = 4'000'000;

void read_times(Slot& slot, const yaml::Section& section, const TimeZone& zone,
                Diagnostics& diagnostics) {
    const auto instant = [&](const yaml::Node* node) {
        return parsed(node, diagnostics, [&](const std::string& text) { return zone.parse(text); });
    };
    const auto start = instant(section.require("start"));
    const auto duration = section.duration("duration");
    auto end = instant(section.find("end"));
    if ((section.find("duration") == nullptr) == (section.find("end") == nullptr)) {
        diagnostics.error(slot.place, "a reservation needs either 'duration' or 'end'");
    }
    if (start && duration) end = duration->is_unlimited() ? start : *start + duration->seconds();
    if (!start || !end) return;
    if (*end - *start < std::chrono::minutes(1)) {
        diagnostics.error(slot.place,
                          "a reservation must end, and at least a minute after its start");
    }
    slot.start = *start;
    slot.end = *end;
}

void read_nodes(Slot& slot, const yaml::Section& section) {
    slot.nodes = section.get("nodes", parse_nodes).value_or("ALL");
    if (const auto count = parse_count(slot.nodes).value_or(0); count > 0) {
        slot.node_count = count;
        slot.nodes.clear();
    }
}

Slot read_slot(const yaml::Node& node, const TimeZone& zone, Diagnostics& diagnostics) {
    const yaml::Section section(node, schemas::reservation, diagnostics);
    const auto one_name = [&](const yaml::Node* name) {
        if (name == nullptr || !expect_scalar(*name, diagnostics)) return std::string();
        check_name(name->text, name->place, diagnostics);
        return name->text;
    };
    Slot slot{.name = one_name(section.require("name")),
              .place = node.place,
              .accounts = split(lower(join(read_names(section.find("accounts"), diagnostics)))),
              .users = read_names(section.find("users"), diagnostics, "@$"),
              .partition = one_name(section.find("partition")),
              .benchmark = section.flag("benchmark").value_or(false)};
    if (slot.accounts.empty() && slot.users.empty()) slot.accounts = {lower(slot.name)};
    if (slot_family(slot.name) != slot.name)
        diagnostics.error(node.place, "a name must not end like a slot's start, in 12 digits");
    read_times(slot, section, zone, diagnostics);
    read_nodes(slot, section);
    for (const auto& flag : scalars_of(section.find("flags"), diagnostics)) {
        const auto known = std::find_if(
            reservation_flags.begin(), reservation_flags.end(),
            [&](const auto& name) { return lower(name) == yaml::normal_key(flag.text); });
        if (known != reservation_flags.end()) {
            add_once(slot.flags, *known);
        } else {
            diagnostics.error(flag.place, fmt::format("'{}' is not one of the flags {}", flag.text,
                                                      join(reservation_flags)));
        }
    }
    return slot;
}

// Sorted. Empty if the slot has the whole cluster, or once `names_left` is used up.
Names nodes_of(const Slot& slot, const Site& site, std::size_t& names_left) {
    if (names_left == 0) return {};
    const Partition* partition =
        slot.nodes == "ALL" ? find_named(site.partitions, slot.partition) : nullptr;
    const std::string& list = partition != nullptr ? partition->nodes : slot.nodes;
    Names names = list == "ALL" ? Names() : distinct_hosts(list).value_or(Names());
    names_left -= std::min(names_left, names.size());
    return names;
}

// Describes the nodes that two slots certainly share, or "". Nodes that Slurm chooses do not count,
// since it may find others.
std::string shared_nodes(const Slot& one, const Slot& other, const Site& site,
                         std::size_t& names_left) {
    const auto is_everything = [&](const Slot& slot) {
        return slot.nodes == "ALL" && slot.partition.empty();
    };
    if (is_everything(one) || is_everything(other) ||
        (one.nodes == "ALL" && one.partition == other.partition))
        return "its nodes";
    const Names ours = nodes_of(one, site, names_left);
    const Names theirs = nodes_of(other, site, names_left);
    const auto shared = std::find_if(ours.begin(), ours.end(), [&](const auto& node) {
        return std::binary_search(theirs.begin(), theirs.end(), node);
    });
    return shared != ours.end() ? "node " + *shared : "";
}

void check_overlaps(const Site& site, const TimeZone& zone, Diagnostics& diagnostics) {
    const auto may_overlap = [](const Slot& slot) {
        return contains(slot.flags, "OVERLAP") || contains(slot.flags, "MAINT");
    };
    const Schedule& slots = site.schedule;
    std::size_t names_left = max_names_compared;
    for (auto one = slots.begin(); one != slots.end(); ++one) {
        for (auto later = one + 1; later != slots.end() && later->start < one->end; ++later) {
            const auto shared = one->name == later->name ? "its name"
                                : may_overlap(*one) || may_overlap(*later)
                                    ? ""
                                    : shared_nodes(*one, *later, site, names_left);
            if (shared.empty()) continue;
            diagnostics.error(
                later->place,
                fmt::format(
                    "reservation {} starts at {} and overlaps {} (line {}), which has {} until {}",
                    later->name, zone.to_text(later->start), one->name, one->place.line(), shared,
                    zone.to_text(one->end)),
                "move or shorten one of them");
            break;
        }
    }
}

void check_accounts(const Slot& slot, const Site& site, Diagnostics& diagnostics) {
    for (const auto& account : slot.accounts) {
        if (site.accounts.empty() || account == "root" ||
            find_named(site.accounts, account) != nullptr)
            continue;
        diagnostics.warning(slot.place, fmt::format("the policy declares no account '{}'", account),
                            did_you_mean(account, names_of(site.accounts)));
    }
}

}  // namespace

void read_schedule(const yaml::Node* node, const TimeZone& zone, Site& site,
                   Diagnostics& diagnostics) {
    const auto errors_before = diagnostics.error_count();
    const auto& items = items_of(node, diagnostics);
    if (items.size() > max_slots) {
        diagnostics.error(node->place,
                          fmt::format("this is over the reservation limit of {} slots", max_slots),
                          "take out those that are over");
        return;
    }
    Schedule& slots = site.schedule;
    std::map<std::string, Count> slots_named;
    for (const auto& item : items)
        ++slots_named[slots.emplace_back(read_slot(item, zone, diagnostics)).name];
    if (diagnostics.error_count() > errors_before) return;
    std::stable_sort(slots.begin(), slots.end(),
                     [](const Slot& left, const Slot& right) { return left.start < right.start; });
    for (auto& slot : slots) {
        slot.slurm_name = slot.name;
        if (slots_named[slot.name] > 1)
            slot.slurm_name += fmt::format(
                "_{:%Y%m%d%H%M}",
                fmt::gmtime(static_cast<std::time_t>(slot.start.time_since_epoch().count())));
        check_accounts(slot, site, diagnostics);
    }
    check_overlaps(site, zone, diagnostics);
}

}  // namespace slurmgate
