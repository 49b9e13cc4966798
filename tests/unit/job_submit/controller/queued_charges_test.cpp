// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/queued_charges.hpp"

#include <gtest/gtest.h>

namespace slurmgate {
namespace {

using namespace std::chrono_literals;

const Fund fund{Fund::Kind::budget, "lab", core_hours};
const Charges ten{{fund, 10}};
const QueuedCharges::Clock::time_point start{1h};

double held(const QueuedCharges& queue_charges) { return queue_charges.held(fund).total(); }

TEST(QueuedCharges, CountsAnAdmittedJobOnceBeforeAndAfterItShowsInTheQueue) {
    QueuedCharges queue_charges;
    const std::string comment =
        "another plugin's " + queue_charges.book(ten, QueuedCharges::Arrival::later, start);
    queue_charges.recount({}, {"slurmgate:0000000000000000"}, start + 1s, start + 1s);
    EXPECT_EQ(held(queue_charges), 10);
    queue_charges.recount({{fund, {.queued = 10}}}, {comment}, start + 2s, start + 2s);
    EXPECT_EQ(held(queue_charges), 10);
    queue_charges.recount({}, {comment}, start + 3s, start + 3s);
    EXPECT_EQ(held(queue_charges), 0);
}

TEST(QueuedCharges, ForgetsAJobThatNeverCame) {
    QueuedCharges queue_charges;
    queue_charges.book(ten, QueuedCharges::Arrival::later, start);
    queue_charges.recount({}, {}, start + QueuedCharges::ticket_lifetime,
                          start + QueuedCharges::ticket_lifetime);
    EXPECT_EQ(held(queue_charges), 0);
}

TEST(QueuedCharges, CountsAShortQueueOftenButNotWithoutPause) {
    QueuedCharges queue_charges;
    auto now = start;
    for (; queue_charges.needs_count(Precision::exact, now); now += 1ms)
        queue_charges.recount({}, {}, now, now + 1ms);
    EXPECT_EQ(now - start, 56ms);
}

TEST(QueuedCharges, CountsALongQueueSeldom) {
    QueuedCharges queue_charges;
    EXPECT_TRUE(queue_charges.needs_count(Precision::upper_bound, start));
    queue_charges.recount({}, {}, start - 100ms, start);
    EXPECT_FALSE(queue_charges.needs_count(Precision::exact, start + 399ms));
    EXPECT_TRUE(queue_charges.needs_count(Precision::exact, start + 400ms));
    EXPECT_FALSE(queue_charges.needs_count(Precision::upper_bound, start + 19s));
    EXPECT_TRUE(queue_charges.needs_count(Precision::upper_bound, start + 20s));
}

}  // namespace
}  // namespace slurmgate
