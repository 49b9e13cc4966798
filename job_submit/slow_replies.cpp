// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/slow_replies.hpp"

#include <algorithm>
#include <utility>

namespace slurmgate {
namespace {

constexpr std::size_t most_orders = 16;
// One user cannot keep the others waiting.
constexpr std::ptrdiff_t most_orders_of_caller = 2;
// After this, the client has gone.
constexpr std::chrono::seconds order_lifetime{10};

}  // namespace

std::optional<std::string> SlowReplies::fetch(uid_t caller, const std::string& query,
                                              std::function<std::string()> make) {
    const std::lock_guard lock(mutex_);
    const auto order = std::ranges::find_if(
        orders_, [&](const Order& one) { return one.caller == caller && one.query == query; });
    if (order == orders_.end()) {
        if (orders_.size() < most_orders &&
            std::ranges::count(orders_, caller, &Order::caller) < most_orders_of_caller)
            orders_.push_back({caller, query, std::move(make), Clock::now()});
        return std::nullopt;
    }
    order->last_asked = Clock::now();
    auto reply = std::move(order->reply);
    if (reply) orders_.erase(order);
    return reply;
}

// Only this function removes an order that has no reply.
void SlowReplies::work() {
    std::unique_lock lock(mutex_);
    while (true) {
        std::erase_if(orders_, [](const Order& one) {
            return Clock::now() - one.last_asked > order_lifetime;
        });
        const auto order =
            std::ranges::find_if(orders_, [](const Order& one) { return one.make != nullptr; });
        if (order == orders_.end()) return;
        const auto make = std::exchange(order->make, nullptr);
        lock.unlock();
        std::string reply = make();
        lock.lock();
        order->reply = std::move(reply);
    }
}

}  // namespace slurmgate
