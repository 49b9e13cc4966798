// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/reservations.hpp"

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <array>
#include <cerrno>
#include <list>

#include "bridge/api/hostlist.hpp"
#include "bridge/api/memory.hpp"
#include "bridge/facts/cluster.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/messages.hpp"
#include "common/base/hostlist.hpp"

namespace slurmgate {
namespace {

using Action = ReservationChange::Action;

bool has_same_nodes(const std::string& one, const std::string& other) {
    return bridge::expand_hostlist(one).map(bridge::fold_hostlist) ==
           bridge::expand_hostlist(other).map(bridge::fold_hostlist);
}

/// In the order of `reservation_flags`.
constexpr std::array<std::uint64_t, 5> flag_bits{RESERVE_FLAG_FLEX, RESERVE_FLAG_IGN_JOBS,
                                                 RESERVE_FLAG_MAGNETIC, RESERVE_FLAG_MAINT,
                                                 RESERVE_FLAG_OVERLAP};

/// The running reservations, as the slots that they amount to.
Result<std::list<Slot>> running_slots() {
    const auto loaded = load_reservations();
    if (!loaded) return failure("cannot read the reservations: {}", loaded.error());
    const auto& message = *loaded;
    const auto facts = bridge::read_reservations(*message);
    std::list<Slot> slots;
    for (std::size_t at = 0; at < facts.size(); ++at) {
        const reserve_info_t& info = message->reservation_array[at];
        const bool has_all = (info.flags & (RESERVE_FLAG_ALL_NODES | RESERVE_FLAG_PART_NODES)) != 0;
        auto& slot = slots.emplace_back(
            Slot{.name = std::string(slot_family(facts[at].name)),
                 .slurm_name = facts[at].name,
                 .accounts = facts[at].accounts,
                 .users = facts[at].users,
                 .start = facts[at].start,
                 .end = facts[at].end,
                 .nodes = has_all ? "ALL" : std::string(bridge::view_of(info.node_list)),
                 .node_count = info.node_cnt,
                 .partition = facts[at].partition});
        for (std::size_t flag = 0; flag < flag_bits.size(); ++flag) {
            if ((info.flags & flag_bits.at(flag)) != 0)
                slot.flags.emplace_back(reservation_flags.at(flag));
        }
    }
    slots.sort([](const Slot& left, const Slot& right) { return left.start < right.start; });
    return slots;
}

std::vector<Edit> differences(const Slot& wanted, const Slot* running, const TimeZone& zone) {
    const Slot actual = running != nullptr ? *running : Slot();
    std::vector<Edit> settings;
    const auto compare = [&](const char* key, std::string before, std::string after) {
        if (before != after) settings.push_back({key, std::move(before), std::move(after)});
    };
    const auto compare_time = [&](const char* key, Instant before, Instant after) {
        if (before != after)
            settings.push_back(
                {key, running != nullptr ? zone.to_text(before) : "", zone.to_text(after)});
    };
    const auto list = [](Names names) {
        std::sort(names.begin(), names.end());
        return join(names, ",");
    };
    // A slot that is created late starts at once, so past start times are not compared.
    if (running == nullptr || std::max(actual.start, wanted.start) > current_instant())
        compare_time("StartTime", actual.start, wanted.start);
    compare_time("EndTime", actual.end, wanted.end);
    compare("Accounts", list(actual.accounts), list(wanted.accounts));
    compare("Users", list(actual.users), list(wanted.users));
    if (wanted.nodes.empty()) {
        compare("NodeCnt", running != nullptr ? std::to_string(actual.node_count) : "",
                std::to_string(wanted.node_count));
    } else if (!has_same_nodes(actual.nodes, wanted.nodes)) {
        compare("Nodes", actual.nodes, wanted.nodes);
    }
    if (!wanted.partition.empty()) compare("PartitionName", actual.partition, wanted.partition);
    compare("Flags", list(actual.flags), list(wanted.flags));
    return settings;
}

/// Slurm's request for a slot, with the storage that it points to.
class Request {
  public:
    /// `edits` is null for a new reservation.
    Request(std::string name, Slot slot, const std::vector<Edit>* edits)
        : name_(std::move(name)),
          slot_(std::move(slot)),
          accounts_(join(slot_.accounts, ",")),
          users_(join(slot_.users, ",")) {
        const bool is_new = edits == nullptr;
        const auto changes = [&](std::string_view key) {
            return is_new || std::any_of(edits->begin(), edits->end(),
                                         [&](const auto& one) { return one.key == key; });
        };
        slurm_init_resv_desc_msg(&message);
        message.name = name_.data();
        if (changes("StartTime"))
            message.start_time =
                std::max(slot_.start, current_instant()).time_since_epoch().count();
        message.end_time = slot_.end.time_since_epoch().count();
        if (is_new ? !accounts_.empty() : changes("Accounts")) message.accounts = accounts_.data();
        if (is_new ? !users_.empty() : changes("Users")) message.users = users_.data();
        if (!slot_.partition.empty() && changes("PartitionName"))
            message.partition = slot_.partition.data();
        if (changes("Nodes") || changes("NodeCnt")) ask_for_nodes();
        if (changes("Flags") || changes("Nodes")) message.flags = flags();
    }
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;

    resv_desc_msg_t message{};

  private:
    void ask_for_nodes() {
        if (!slot_.nodes.empty()) {
            message.node_list = slot_.nodes.data();
            return;
        }
        counts_[0] =
            static_cast<std::uint32_t>(std::min<Count>(slot_.node_count, max_hostlist_size));
        bridge::set_node_count(message, counts_.data());
    }

    std::uint64_t flags() const {
        std::uint64_t bits =
            slot_.nodes == "ALL" && !slot_.partition.empty() ? RESERVE_FLAG_PART_NODES : 0;
        for (std::size_t at = 0; at < flag_bits.size(); ++at) {
            if (contains(slot_.flags, reservation_flags.at(at))) bits |= flag_bits.at(at);
        }
        return bits;
    }

    std::string name_;
    Slot slot_;
    std::string accounts_;
    std::string users_;
    std::array<std::uint32_t, 2> counts_{};
};

Result<> refused(std::string_view verb, const std::string& name) {
    const char* help = errno == ESLURM_NODES_BUSY
                           ? "; wait for the jobs there, or give it 'flags: [ignore_jobs]'"
                           : "";
    return failure("cannot {} reservation {}: {}{}", verb, name, last_slurm_error(), help);
}

Result<> create(const Slot& slot) {
    Request request(slot.slurm_name, slot, nullptr);
    char* name = slurm_create_reservation(&request.message);
    if (name == nullptr) return refused("make", slot.slurm_name);
    bridge::free_reservation_name(name);
    return {};
}

Result<> remove(std::string name) {
    reservation_name_msg_t message{name.data()};
    return slurm_delete_reservation(&message) == SLURM_SUCCESS ? Result<>()
                                                               : refused("remove", name);
}

bool drops_flag(const ReservationChange& change) {
    return std::any_of(change.running.flags.begin(), change.running.flags.end(),
                       [&](const auto& flag) { return !contains(change.slot->flags, flag); });
}

/// Removes from `changes` those that were made in place, or that failed for good. The rest overlap
/// each other, as when two slots swap places, or drop a flag.
void update_in_place(std::list<const ReservationChange*>& changes, Messages& reasons) {
    const auto is_finished = [&](const ReservationChange* change) {
        if (drops_flag(*change)) return false;
        Request request(change->name, *change->slot, &change->settings);
        if (slurm_update_reservation(&request.message) == SLURM_SUCCESS) return true;
        if (errno == ESLURM_RESERVATION_OVERLAP && changes.size() > 1) return false;
        reasons.push_back(refused("change", change->name).error());
        return true;
    };
    while (changes.remove_if(is_finished) > 0) {
    }
}

/// Deletes and recreates reservations; Slurm refuses to delete one that has jobs. If one cannot be
/// recreated, all are put back as they were.
void replace(std::list<const ReservationChange*> changes, Messages& reasons) {
    const auto fails = [&](const Result<>& result) {
        if (!result) reasons.push_back(result.error());
        return !result;
    };
    changes.remove_if([&](const auto* change) { return fails(remove(change->name)); });
    const auto failed = std::find_if(changes.begin(), changes.end(), [&](const auto* change) {
        return fails(create(*change->slot));
    });
    if (failed == changes.end()) return;
    for (auto made = changes.begin(); made != failed; ++made)
        fails(remove((*made)->slot->slurm_name));
    for (const auto* change : changes) fails(create(change->running));
}

}  // namespace

std::string ReservationChange::to_text() const {
    Strings parts;
    for (const auto& edit : settings) parts.push_back(edit.to_text(action == Action::add));
    return printable(fmt::format("{} reservation {}{}{}", "+~-"[static_cast<int>(action)], name,
                                 parts.empty() ? "" : ": ", join(parts, "; ")));
}

Json ReservationChange::to_json() const {
    constexpr std::array actions{"add", "change", "remove"};
    return Json::object({{"action", actions.at(static_cast<std::size_t>(action))},
                         {"kind", "reservation"},
                         {"name", name},
                         {"settings", edits_to_json(settings)}});
}

Result<std::vector<ReservationChange>> compare_reservations(const Schedule& schedule,
                                                            const TimeZone& zone, bool prune) {
    auto running = running_slots();
    if (!running) return tl::make_unexpected(running.error());
    const auto is_over = [now = current_instant()](const Slot& slot) { return slot.end <= now; };
    running->remove_if(is_over);
    std::list<const Slot*> open;
    for (const auto& slot : schedule) {
        if (!is_over(slot)) open.push_back(&slot);
    }

    std::vector<ReservationChange> changes;
    const auto pair_up = [&](auto belong_together) {
        open.remove_if([&](const Slot* slot) {
            const auto found =
                std::find_if(running->begin(), running->end(), [&](const Slot& actual) {
                    return actual.name == slot->name && belong_together(*slot, actual);
                });
            if (found == running->end()) return false;
            if (auto settings = differences(*slot, &*found, zone); !settings.empty())
                changes.push_back(
                    {Action::change, found->slurm_name, slot, std::move(settings), *found});
            running->erase(found);
            return true;
        });
    };
    // A slot keeps its jobs when it moves, or when its name gets more slots or fewer.
    pair_up([](const Slot& slot, const Slot& actual) {
        return slot.start < actual.end && actual.start < slot.end;
    });
    pair_up([](const Slot&, const Slot&) { return true; });
    for (const Slot* slot : open)
        changes.push_back({Action::add, slot->slurm_name, slot, differences(*slot, nullptr, zone)});
    for (const auto& actual : *running) {
        const auto was_cut_short = [&](const Slot& slot) {
            return slot.name == actual.name && is_over(slot) && actual.start < slot.end;
        };
        if (std::any_of(schedule.begin(), schedule.end(), was_cut_short) ||
            (prune && !contains(actual.flags, "MAINT")))
            changes.push_back({Action::remove, actual.slurm_name});
    }
    return changes;
}

Result<> change_reservations(const std::vector<ReservationChange>& changes) {
    Messages reasons;
    const auto note = [&](const auto& result) {
        if (!result) reasons.push_back(result.error());
    };
    std::list<const ReservationChange*> updates;
    for (const auto& change : changes) {
        if (change.action == Action::remove) note(remove(change.name));
        if (change.action == Action::change) updates.push_back(&change);
    }
    update_in_place(updates, reasons);
    replace(updates, reasons);
    for (const auto& change : changes) {
        if (change.action == Action::add) note(create(*change.slot));
    }
    if (!reasons.empty()) return failure("{}", join(reasons, "\n"));
    return {};
}

}  // namespace slurmgate
