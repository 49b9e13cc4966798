// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/ledger.hpp"

#include <random>

#include "common/decide/charges.hpp"

namespace slurmgate {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view ticket_prefix = "slurmgate:";
constexpr std::size_t ticket_length = ticket_prefix.size() + 16;

/// A count this quick is made whenever a refusal depends on it.
constexpr auto negligible_cost = 5ms;
/// The pause after a count, as a multiple of the time that it took.
constexpr int pause_before_refusal = 10;
constexpr int pause_otherwise = 200;

}  // namespace

bool Ledger::needs_count(Precision precision, Clock::time_point now) const {
    if (!counted_) return true;
    const auto age = now - *counted_;
    if (precision == Precision::exact)
        return last_cost_ < negligible_cost || age >= last_cost_ * pause_before_refusal;
    return age >= longest_trusted && age >= last_cost_ * pause_otherwise;
}

void Ledger::recount(const Charges& queue, const std::vector<std::string_view>& admin_comments,
                     Clock::time_point start, Clock::time_point end) {
    std::erase_if(tickets_, [&](const auto& entry) {
        return start - entry.second.issued >= ticket_lifetime;
    });
    for (const auto comment : admin_comments) {
        const auto at = comment.rfind(ticket_prefix);
        if (at != comment.npos) tickets_.erase(std::string(comment.substr(at, ticket_length)));
    }
    total_ = queue;
    for (const auto& [name, ticket] : tickets_) add_to(total_, ticket.charges);
    counted_ = end;
    last_cost_ = end - start;
}

std::string Ledger::book(const Charges& charges, Arrival arrival, Clock::time_point now) {
    add_to(total_, charges);
    if (arrival == Arrival::at_once) return {};
    // Unguessable, so that no job can show another's ticket before that job exists.
    std::random_device random;
    auto name = fmt::format("{}{:08x}{:08x}", ticket_prefix, random(), random());
    tickets_.emplace(name, Ticket{charges, now});
    return name;
}

}  // namespace slurmgate
