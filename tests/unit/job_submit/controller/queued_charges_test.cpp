// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/queued_charges.hpp"

#include <gtest/gtest.h>

namespace slurmgate {
namespace {

using namespace std::chrono_literals;

const Fund fund{Fund::Kind::budget, "lab"};
const Charges ten{{fund, {.cores = 10}}};
const Ledger::Clock::time_point start{1h};

double held(const Ledger& ledger) {
    return ledger.charges().contains(fund) ? ledger.charges().at(fund).cores : 0;
}

TEST(Ledger, CountsAnAdmittedJobOnceBeforeAndAfterItShowsInTheQueue) {
    Ledger ledger;
    const std::string comment =
        "another plugin's " + ledger.book(ten, Ledger::Arrival::later, start);
    ledger.recount({}, {"slurmgate:0000000000000000"}, start + 1s, start + 1s);
    EXPECT_EQ(held(ledger), 10);
    ledger.recount(ten, {comment}, start + 2s, start + 2s);
    EXPECT_EQ(held(ledger), 10);
    ledger.recount({}, {comment}, start + 3s, start + 3s);
    EXPECT_EQ(held(ledger), 0);
}

TEST(Ledger, ForgetsAJobThatNeverCame) {
    Ledger ledger;
    ledger.book(ten, Ledger::Arrival::later, start);
    ledger.recount({}, {}, start + Ledger::ticket_lifetime, start + Ledger::ticket_lifetime);
    EXPECT_EQ(held(ledger), 0);
}

TEST(Ledger, CountsAShortQueueOftenButNotWithoutPause) {
    Ledger ledger;
    auto now = start;
    for (; ledger.needs_count(Precision::exact, now); now += 1ms)
        ledger.recount({}, {}, now, now + 1ms);
    EXPECT_EQ(now - start, 56ms);
}

TEST(Ledger, CountsALongQueueSeldom) {
    Ledger ledger;
    EXPECT_TRUE(ledger.needs_count(Precision::upper_bound, start));
    ledger.recount({}, {}, start - 100ms, start);
    EXPECT_FALSE(ledger.needs_count(Precision::exact, start + 399ms));
    EXPECT_TRUE(ledger.needs_count(Precision::exact, start + 400ms));
    EXPECT_FALSE(ledger.needs_count(Precision::upper_bound, start + 19s));
    EXPECT_TRUE(ledger.needs_count(Precision::upper_bound, start + 20s));
}

}  // namespace
}  // namespace slurmgate
