// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "common/base/files.hpp"
#include "common/load/policy_archive.hpp"
#include "common/load/sources.hpp"
#include "job_submit/reload/watcher.hpp"

namespace slurmgate {
namespace {

using namespace std::chrono_literals;

/// The one exempt name tells the policies apart.
std::string policy_named(const std::string& name) {
    return "version: 1\nsettings: {exempt: [" + name + "]}\n";
}

const std::string broken = "version: 1\nrulez: []\n";

class Reload : public testing::Test {
  protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(directory.data()), nullptr);
        setup = {.policy_path = directory + "/slurmgate.yaml",
                 .archive_path = directory + "/saved.json",
                 .slurm_user = getuid(),
                 .log = [this](LogLevel, std::string_view line) { log.emplace_back(line); },
                 .quiet_period = 20ms};
    }
    void TearDown() override { std::filesystem::remove_all(directory); }

    void save(const std::string& text, const std::string& name = "slurmgate.yaml") {
        ASSERT_TRUE(replace_file(directory + "/" + name, text, 0644));
    }
    void start() {
        watcher.emplace(setup);
        watcher->start();
        now = Watcher::Clock::now();
    }
    void poll_after(std::chrono::milliseconds pause) { watcher->poll(now += pause); }
    void settle() {
        for (int round = 0; round < 5; ++round) poll_after(setup.quiet_period);
    }
    std::string in_force() {
        const auto policy = watcher->policy();
        return policy ? join((*policy)->settings.exempt) : "none";
    }
    long logged(std::string_view part) {
        return std::count_if(log.begin(), log.end(),
                             [&](const auto& line) { return line.find(part) != line.npos; });
    }

    std::string directory = "/tmp/slurmgate-test.XXXXXX";
    WatcherSetup setup;
    Names log;
    std::optional<Watcher> watcher;
    Watcher::Clock::time_point now;
};

TEST_F(Reload, AnEditCountsOnlyOnceItHasBeenStill) {
    save(policy_named("first"));
    start();
    for (const auto* name : {"a", "bb", "ccc"}) {
        save(policy_named(name));
        poll_after(15ms);
        poll_after(15ms);
        EXPECT_EQ(in_force(), "first");
    }
    poll_after(5ms);
    EXPECT_EQ(in_force(), "ccc");
    settle();
    EXPECT_EQ(logged("loaded "), 2);
}

TEST_F(Reload, ABrokenEditIsLoggedOnceAndTheOldPolicyStays) {
    save(policy_named("first"));
    start();
    save(broken);
    settle();
    settle();
    EXPECT_EQ(in_force(), "first");
    EXPECT_EQ(logged("slurmgate.yaml:2:1: error"), 1);
    EXPECT_EQ(logged("stays in force"), 1);
}

TEST_F(Reload, AMissingDataFileIsWatchedAndSavedWithThePolicy) {
    save(policy_named("first") + "data:\n  staff: {file: staff.txt}\n");
    start();
    EXPECT_EQ(in_force(), "none");
    save("ana\n", "staff.txt");
    settle();
    EXPECT_EQ(in_force(), "first");

    std::filesystem::remove(directory + "/staff.txt");
    std::filesystem::remove(setup.policy_path);
    start();
    EXPECT_EQ(in_force(), "first");
    EXPECT_EQ(logged("saved.json (2 files"), 1);
}

TEST_F(Reload, AFixedPermissionCountsAsAnEdit) {
    save(policy_named("first"));
    ASSERT_EQ(chmod(directory.c_str(), 0775), 0);
    start();
    ASSERT_EQ(in_force(), "none");
    EXPECT_NE(watcher->policy().error().find("chmod go-w " + directory), std::string::npos);
    ASSERT_EQ(chmod(directory.c_str(), 01777), 0);
    settle();
    EXPECT_EQ(in_force(), "first");
}

TEST_F(Reload, ALinkIsTrustedOnlyAsFarAsItsTarget) {
    std::filesystem::create_directory(directory + "/open");
    save(policy_named("first"), "open/real.yaml");
    std::filesystem::create_symlink("open/../open/real.yaml", setup.policy_path);
    ASSERT_EQ(chmod((directory + "/open").c_str(), 0755), 0);
    EXPECT_TRUE(check_trusted(setup.policy_path, getuid()));
    ASSERT_EQ(chmod((directory + "/open").c_str(), 0757), 0);
    EXPECT_FALSE(check_trusted(setup.policy_path, getuid()));

    std::filesystem::create_symlink("loop", directory + "/loop");
    EXPECT_FALSE(check_trusted(directory + "/loop", getuid()));
}

TEST_F(Reload, ASavedCopyThatIsDamagedOrUntrustedIsNotUsed) {
    save(policy_named("first"));
    start();
    save(broken);
    const auto saved = read_file(setup.archive_path, max_file_size).value();

    ASSERT_EQ(chmod(setup.archive_path.c_str(), 0666), 0);
    start();
    EXPECT_EQ(in_force(), "none");
    save(replace_all(saved, "first", "other"), "saved.json");
    start();
    EXPECT_EQ(in_force(), "none");
    EXPECT_EQ(logged("is of no use"), 2);

    save(saved, "saved.json");
    start();
    EXPECT_EQ(in_force(), "first");
}

TEST_F(Reload, OnAnUnknownReleaseOnlyAPolicyWithoutClusterFactsLoads) {
    setup.cluster_facts = failure("this release is unknown");
    save(policy_named("first") + "rules:\n  - name: r\n    warn: $(user.running_cores)\n");
    start();
    EXPECT_EQ(in_force(), "none");
    EXPECT_EQ(logged("needs facts about the cluster, but this release is unknown"), 1);
    save(policy_named("second"));
    settle();
    EXPECT_EQ(in_force(), "second");
}

TEST(PolicyArchive, KeepsAnyBytes) {
    const std::string binary("\xff\xfe\0a", 4);
    PolicyArchive archive("/etc/p.yaml");
    archive.add("/etc/p.yaml", "version: 1 # \xc3\xa9\r\n");
    archive.add("/etc/binary", binary);
    archive.add("/etc/empty", "");
    auto again = PolicyArchive::parse(archive.to_json()).value();
    EXPECT_EQ(again.policy_path(), "/etc/p.yaml");
    EXPECT_EQ(again.read("/etc/p.yaml"), archive.read("/etc/p.yaml"));
    EXPECT_EQ(again.read("/etc/binary"), binary);
    EXPECT_EQ(again.read("/etc/empty"), "");
    EXPECT_FALSE(again.read("/etc/other"));
}

TEST(PolicyArchive, ReadsFormatOneAndNoOther) {
    const std::string stored = R"({"format": 1, "policy": "/p", "digest": "708625ac19fee23c",
                                   "files": [{"path": "/p", "text": "version: 1\n"}]})";
    EXPECT_EQ(PolicyArchive::parse(stored).value().read("/p"), "version: 1\n");
    EXPECT_EQ(PolicyArchive::parse(replace_all(stored, "\"format\": 1", "\"format\": 2")).error(),
              "its format is 2, and this release reads 1");
    EXPECT_FALSE(PolicyArchive::parse(stored.substr(0, 40)));
}

}  // namespace
}  // namespace slurmgate
