// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <future>
#include <thread>

#include "common/job/facts.hpp"
#include "job_submit/controller/shared_fact.hpp"
#include "job_submit/daemon/background.hpp"
#include "job_submit/directory/name_cache.hpp"

namespace slurmgate {
namespace {

using namespace std::chrono_literals;

/// Longer than any test may take, so a test that waits this out fails by CTest's limit.
constexpr auto forever = 24h;

/// Holds look-ups until it is opened or the test ends.
struct Barrier {
    std::promise<void> opener;
    std::shared_future<void> opened = opener.get_future().share();
};

template <class Condition>
bool eventually(Condition holds) {
    for (int round = 0; round < 30'000; ++round) {
        try {
            if (holds()) return true;
        } catch (const FactPending&) {
            // It is on its way.
        }
        std::this_thread::sleep_for(1ms);
    }
    return false;
}

TEST(NameCache, AsksOnceWhileTheAnswerIsFresh) {
    const auto asked = std::make_shared<std::atomic<int>>();
    NameCache cache("groups", [asked](uid_t uid) { return Names{std::to_string(uid + ++*asked)}; },
                    {.min_wait = forever, .max_wait = forever, .fresh_for = forever});
    EXPECT_EQ(*cache.get(10), Names{"11"});
    EXPECT_EQ(*cache.get(10), Names{"11"});
    EXPECT_EQ(*cache.get(20), Names{"22"});
}

TEST(NameCache, AHungLookupHoldsUpNeitherOthersNorTheEnd) {
    Barrier barrier;
    const auto hung = std::make_shared<std::atomic<int>>();
    NameCache cache("groups",
                    [hung, opened = barrier.opened](uid_t uid) {
                        if (uid == 1) {
                            ++*hung;
                            opened.wait();
                        }
                        return Names{"staff"};
                    },
                    {.max_wait = 1ms});
    for (int again = 0; again < 3; ++again) EXPECT_THROW(cache.get(1), FactPending);
    EXPECT_TRUE(eventually([&] { return *cache.get(2) == Names{"staff"}; }));
    EXPECT_TRUE(eventually([&] { return *hung == 1; }));
}

TEST(NameCache, NobodyWaitsForADirectoryThatIsDown) {
    Barrier barrier;
    NameCache cache("groups",
                    [opened = barrier.opened](uid_t) {
                        opened.wait();
                        return Names{"staff"};
                    },
                    {.min_wait = forever, .max_wait = forever, .max_wasted_burst = 0ms});
    EXPECT_THROW(cache.get(1), FactPending);
    barrier.opener.set_value();
    EXPECT_TRUE(eventually([&] { return *cache.get(1) == Names{"staff"}; }));
}

TEST(NameCache, AFastDirectoryIsNotWaitedForLong) {
    Barrier barrier;
    NameCache cache("groups",
                    [opened = barrier.opened](uid_t uid) {
                        if (uid > 1) opened.wait();
                        return Names{"staff"};
                    },
                    {.max_wait = forever, .max_wasted_burst = forever});
    EXPECT_EQ(*cache.get(0), Names{"staff"});
    for (uid_t uid = 2; uid < 10; ++uid) EXPECT_THROW(cache.get(uid), FactPending);
    EXPECT_EQ(*cache.get(1), Names{"staff"});
}

TEST(NameCache, ALookupThatIsComputingDoesNotHang) {
    NameCache cache("groups",
                    [](uid_t uid) {
                        const auto end = std::chrono::steady_clock::now() + uid * 1ms;
                        while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
                        return Names{"staff"};
                    },
                    {.max_wait = forever});
    EXPECT_EQ(*cache.get(0), Names{"staff"});
    EXPECT_EQ(*cache.get(100), Names{"staff"});
}

TEST(NameCache, ServesTheOldAnswerWhileItFetchesANewOne) {
    Barrier barrier;
    const auto asked = std::make_shared<std::atomic<int>>();
    NameCache cache("groups",
                    [asked, opened = barrier.opened](uid_t) {
                        if (++*asked == 1) return Names{"old"};
                        opened.wait();
                        return Names{"new"};
                    },
                    {.min_wait = forever, .max_wait = forever, .fresh_for = 0ms});
    EXPECT_EQ(*cache.get(1), Names{"old"});
    EXPECT_EQ(*cache.get(1), Names{"old"});
    barrier.opener.set_value();
    EXPECT_TRUE(eventually([&] { return *cache.get(1) == Names{"new"}; }));
}

TEST(NameCache, AFailureIsReportedButNeverReplacesAnAnswer) {
    const auto asked = std::make_shared<std::atomic<int>>();
    NameCache cache("groups",
                    [asked](uid_t) -> Result<Names> {
                        if (++*asked == 2) return Names{"staff"};
                        return failure("server down");
                    },
                    {.min_wait = forever,
                     .max_wait = forever,
                     .fresh_for = 0ms,
                     .trusted_for = -1ms,
                     .retry_after = 0ms});
    try {
        cache.get(1);
        FAIL();
    } catch (const FactUnavailable& error) {
        EXPECT_STREQ(error.what(), "server down");
    }
    EXPECT_EQ(*cache.get(1), Names{"staff"});
    EXPECT_EQ(*cache.get(1), Names{"staff"});
    EXPECT_EQ(*asked, 3);
}

TEST(PeriodicThread, TicksUntilItEnds) {
    const auto ticks = std::make_shared<std::atomic<int>>();
    {
        const PeriodicThread periodic("test", 1ms, [ticks] { ++*ticks; });
        EXPECT_TRUE(eventually([&] { return *ticks >= 3; }));
    }
    EXPECT_TRUE(eventually([&] { return ticks.use_count() == 1; }));
}

// Exits in the middle of a tick that has just made a static, as the first load of a policy does.
[[noreturn]] void exit_during_tick() {
    static std::atomic<bool> is_in_use;
    struct Table {
        ~Table() {
            if (is_in_use) _exit(EXIT_FAILURE);
        }
    };
    const PeriodicThread periodic("test", 1ms, [] {
        static const Table table;
        is_in_use = true;
        std::this_thread::sleep_for(100ms);
        is_in_use = false;
    });
    while (!is_in_use) std::this_thread::yield();
    std::exit(EXIT_SUCCESS);
}

TEST(PeriodicThreadDeathTest, NoStaticIsDestroyedUnderATick) {
    testing::FLAGS_gtest_death_test_style = "threadsafe";
    EXPECT_EXIT(exit_during_tick(), testing::ExitedWithCode(EXIT_SUCCESS), "");
}

class SharedFacts : public testing::Test {
  protected:
    /// How many times the fact has been made, after asking at that second.
    int ask(std::time_t second, std::time_t settings, std::time_t state) {
        return *fact_.get({settings, state, 5s}, [&] { return ++made_; },
                          {second, std::chrono::steady_clock::time_point(second * 1s)});
    }

  private:
    controller::SharedFact<int> fact_;
    int made_ = 0;
};

TEST_F(SharedFacts, SettingsAreFollowedAtOnceAndStateAtItsPace) {
    EXPECT_EQ(ask(100, 90, 90), 1);
    EXPECT_EQ(ask(200, 90, 90), 1);
    EXPECT_EQ(ask(201, 200, 90), 2);
    EXPECT_EQ(ask(205, 200, 204), 2);
    EXPECT_EQ(ask(206, 200, 204), 3);
}

TEST_F(SharedFacts, AStampFromTheSecondOfTheMakingProvesNothing) {
    EXPECT_EQ(ask(100, 100, 90), 1);
    EXPECT_EQ(ask(150, 100, 90), 2);
    EXPECT_EQ(ask(160, 100, 160), 3);
    EXPECT_EQ(ask(170, 100, 160), 4);
    EXPECT_EQ(ask(180, 100, 160), 4);
}

}  // namespace
}  // namespace slurmgate
