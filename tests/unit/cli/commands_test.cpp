// SPDX-License-Identifier: GPL-2.0-or-later
// What the subcommands do to files that are not theirs.
#include "cli/commands/commands.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "common/base/directory.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {
namespace {

namespace fs = std::filesystem;

class InScratchDirectory : public testing::Test {
  protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(directory_.data()), nullptr);
        setenv("SLURM_CONF", path("conf/slurm.conf").c_str(), 1);
    }
    void TearDown() override {
        unsetenv("SLURM_CONF");
        fs::remove_all(directory_);
    }

    std::string path(const std::string& name) const { return directory_ + "/" + name; }
    void write(const std::string& name, std::string_view text, mode_t mode = 0644) {
        const auto parent = fs::path(path(name)).parent_path();
        if (fs::create_directories(parent)) fs::permissions(parent, fs::perms(0755));
        ASSERT_TRUE(replace_file(path(name), text, mode));
    }
    std::string read(const std::string& name) const {
        return read_file(path(name), max_file_size).value_or("(unreadable)");
    }

    /// Why the command did not end well, or "".
    static std::string complaint(const Command& command, Invocation invocation) {
        invocation.json = true;
        const auto exit = command.run(invocation);
        if (!exit) return exit.error();
        return *exit == Exit::fine ? "" : invocation.document.compact();
    }

  private:
    std::string directory_ = testing::TempDir() + "slurmgate-XXXXXX";
};

class Install : public InScratchDirectory {
  protected:
    void SetUp() override {
        InScratchDirectory::SetUp();
        const auto user = find_user(getuid()).value_or(std::nullopt);
        write("conf/slurm.conf", "SlurmUser=" + (user ? user->name : "root") + "\n");
        write("conf/slurmgate.yaml", "version: 1 # old\n");
    }

    std::string install(const std::string& sections, const std::string& draft = "draft/new.yaml") {
        write(draft, "version: 1\n" + sections + "\n");
        return complaint(install_command(), {.policy_path = path("conf/slurmgate.yaml"),
                                             .arguments = {{"FILE", {path(draft)}}}});
    }
};

TEST_F(Install, CopiesAFileThatIsNamedInTwoWays) {
    write("conf/staff.txt", "ana\n");
    write("draft/staff.txt", "ben\n");
    EXPECT_EQ(install("data: {a: {file: staff.txt}, b: {file: ./staff.txt}}"), "");
    EXPECT_EQ(read("conf/staff.txt"), "ben\n");
}

TEST_F(Install, TakesADraftWhosePathHasADoubleSlash) {
    write("draft/staff.txt", "ana\n");
    EXPECT_EQ(install("data: {a: {file: staff.txt}}", "draft//new.yaml"), "");
    EXPECT_EQ(read("conf/staff.txt"), "ana\n");
}

TEST_F(Install, KeepsThePolicyIfAnIncludedFileHasItsName) {
    write("draft/slurmgate.yaml", "version: 1\n");
    EXPECT_TRUE(install("include: slurmgate.yaml").ends_with("the policy itself; rename it"));
    EXPECT_EQ(read("conf/slurmgate.yaml"), "version: 1 # old\n");
}

TEST_F(Install, WritesNoFileOfSlurms) {
    write("conf/slurm.conf", read("conf/slurm.conf") + "Include nodes\n");
    write("conf/nodes", "NodeName=n1\n");
    write("conf/prolog", "#!/bin/sh\n", 0755);
    for (const std::string name : {"slurm.conf", "nodes", "prolog", "plugstack.conf",
                                   "plugstack.conf.d/more", "job_submit.lua"}) {
        const auto before = read("conf/" + name);
        write("draft/" + name, "ana\n");
        EXPECT_TRUE(install("data: {a: {file: " + name + "}}").starts_with("install leaves"))
            << name;
        EXPECT_EQ(read("conf/" + name), before);
    }
}

TEST_F(Install, SetsNoFileOfSlurmsAside) {
    EXPECT_TRUE(install("include: '*.conf'").starts_with("install leaves"));
    EXPECT_TRUE(fs::exists(path("conf/slurm.conf")));
}

using OutputFile = InScratchDirectory;

TEST_F(OutputFile, SnapshotReplacesNothingThatItCannotRead) {
    ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
    write("large", "");
    fs::resize_file(path("large"), max_file_size + 1);
    for (const char* name : {"pipe", "large"}) {
        EXPECT_EQ(complaint(snapshot_command(), {.arguments = {{"-o", {path(name)}}}}),
                  path(name) + " exists and is no snapshot; choose another name");
    }
}

TEST_F(OutputFile, TheIdFileReplacesNoLink) {
    fs::create_symlink(path("terminal"), path("stdout"));
    EXPECT_TRUE(complaint(run_command(),
                          {.arguments = {{"--id-file", {path("stdout")}}}, .trailing = {"sbatch"}})
                    .starts_with("--id-file takes a regular file"));
}

}  // namespace
}  // namespace slurmgate
