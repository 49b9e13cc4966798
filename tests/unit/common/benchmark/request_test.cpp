// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/request.hpp"

#include <gtest/gtest.h>

#include <map>

#include "common/benchmark/images.hpp"
#include "common/benchmark/overrides.hpp"

namespace slurmgate::benchmark {
namespace {

using namespace std::chrono_literals;
using Variables = std::map<std::string, std::string>;
using Flags = std::vector<std::pair<std::string, const char*>>;

struct MemoryEnvironment final : Environment {
    explicit MemoryEnvironment(Variables initial = {}) : variables(std::move(initial)) {}
    std::optional<std::string> get(const std::string& name) const override {
        if (!variables.contains(name)) return std::nullopt;
        return variables.at(name);
    }
    void set(const std::string& name, const std::string& value) override {
        variables[name] = value;
    }
    void unset(const std::string& name) override { variables.erase(name); }

    Variables variables;
};

const Option& option_named(std::string_view name) {
    const auto table = options();
    return *find_named(table, name);
}

// Does what sbatch or srun does, and returns what a node then reads.
RunOptions submit(MemoryEnvironment& environment, const Flags& given) {
    Request flags;
    for (const auto& [name, text] : given) flags.add_flag(option_named(name), text);
    Request request = Request::from(environment);
    request.override_with(flags);
    request.make_paths_absolute("/a,b", "/home/ana");
    request.store(environment);
    Messages problems;
    RunOptions settings = Request::from(environment).parse(PluginConfig(), problems);
    EXPECT_EQ(problems, Names{});
    return settings;
}

RunOptions submit(const Flags& given) {
    MemoryEnvironment environment;
    return submit(environment, given);
}

TEST(BenchmarkValues, BadOnesAreRefused) {
    const std::map<std::string, Names> bad{
        {"benchmark", {"maybe", "2"}},
        {"benchmark-stripe",
         {"", "0", "-1", "2001", "wide", "20:", ":1M", "20:1", "20:100K", "20:4G", "20:1M:1",
          "20:18014398509481984K"}},
        {"benchmark-stripe-file", {"", " , ", std::string(max_value_bytes + 1, 'x')}},
        {"benchmark-core-dumps", {"", ",", "all", "7-4", "1-", "-1", "1-2-3", "0 1"}},
        {"benchmark-mpi-init-timeout", {"", "0", "-5", "soon", "86401", "unlimited"}},
        {"benchmark-stage-timeout", {"off", "0", "99999999999999999999"}},
    };
    for (const auto& [name, texts] : bad) {
        for (const auto& text : texts) {
            RunOptions settings;
            EXPECT_FALSE(option_named(name).apply(text, PluginConfig(), settings))
                << name << "=" << text;
        }
    }
}

TEST(BenchmarkValues, AreReadAsPeopleTypeThem) {
    const Striping defaults = PluginConfig().striping;
    EXPECT_EQ(parse_striping("32", defaults)->stripe_bytes, 1U << 20);
    EXPECT_EQ(parse_striping("32:64k", defaults)->stripe_bytes, 1U << 16);
    EXPECT_EQ(parse_striping("2000:4MiB\r", defaults)->stripe_bytes, 4U << 20);
    EXPECT_EQ(parse_striping("1:1048576", defaults)->stripe_bytes, 1U << 20);
    EXPECT_EQ(parse_striping("CHECK", defaults)->mode, Striping::Mode::check);
    EXPECT_EQ(stripe_size_text(1088U << 10), "1088K");
    EXPECT_EQ(parse_timeout("10m").value(), 600s);
    EXPECT_EQ(parse_timeout("86400").value(), max_timeout);
    const CoreDumps dumps = parse_core_dumps("0, 4-7").value();
    for (Count rank = 0; rank < 9; ++rank) {
        EXPECT_EQ(dumps.keeps(rank), rank == 0 || (rank >= 4 && rank <= 7)) << rank;
    }
}

TEST(BenchmarkRequest, TheMainOptionBringsTheDefaultsInEveryBareSpelling) {
    for (const char* bare : {static_cast<const char*>(nullptr), "", "(null)", "Yes"}) {
        const RunOptions settings = submit({{"benchmark", bare}});
        EXPECT_EQ(settings.striping.value().count, 20U);
        EXPECT_FALSE(settings.core_dumps.value().keeps(0));
        EXPECT_EQ(settings.mpi_init_timeout.value().length, 300s);
        EXPECT_EQ(settings.stage_timeout, 300s);
    }
}

TEST(BenchmarkRequest, EachOptionActsAlone) {
    const RunOptions settings = submit({{"benchmark-core-dumps", "off"}});
    EXPECT_TRUE(settings.core_dumps);
    EXPECT_FALSE(settings.striping);
    EXPECT_FALSE(settings.mpi_init_timeout);
}

TEST(BenchmarkRequest, AFlagBeatsAVariableWhichBeatsWhatWasInherited) {
    MemoryEnvironment environment(Variables{{"SLURM_BENCHMARK_STRIPE", "8"}});
    EXPECT_EQ(submit(environment, {{"benchmark-stripe", "16"}}).striping.value().count, 16U);
    EXPECT_EQ(submit(environment, {}).striping.value().count, 16U);
    environment.set("SLURM_BENCHMARK_STRIPE", "4");
    EXPECT_EQ(submit(environment, {}).striping.value().count, 4U);
}

TEST(BenchmarkRequest, OffDropsWhatWasInheritedButNotItsOwnCommandsOptions) {
    MemoryEnvironment job;
    submit(job, {{"benchmark", nullptr}, {"benchmark-stripe", "8"}});

    MemoryEnvironment by_flag = job;
    RunOptions step = submit(by_flag, {{"benchmark-core-dumps", "0"}, {"benchmark", "off"}});
    EXPECT_TRUE(step.core_dumps && !step.striping && !step.mpi_init_timeout);

    job.set("SLURM_BENCHMARK", "0");
    job.set("SLURM_BENCHMARK_CORE_DUMPS", "0");
    step = submit(job, {});
    EXPECT_TRUE(step.core_dumps && !step.striping && !step.mpi_init_timeout);
}

TEST(BenchmarkRequest, PathsAddUpAndBecomeAbsolute) {
    const RunOptions settings = submit({{"benchmark-stripe-file", "my env.sqsh,/x\\,y"},
                                        {"benchmark-stripe-file", "~/z,my env.sqsh"}});
    EXPECT_EQ(settings.stripe_files, (Names{"/a,b/my env.sqsh", "/x,y", "/home/ana/z"}));
}

TEST(BenchmarkRequest, APathThatEndsInABackslashStaysApartFromTheNext) {
    const RunOptions settings =
        submit({{"benchmark-stripe-file", "/a\\"}, {"benchmark-stripe-file", "/b\\/,/c"}});
    EXPECT_EQ(settings.stripe_files, (Names{"/a\\", "/b\\", "/c"}));
}

TEST(BenchmarkImages, ComeFromUenvOnlyWhenStripingWasAskedFor) {
    const MemoryEnvironment environment(
        Variables{{"UENV_MOUNT_LIST", "/a b/1:2.sqfs:/user-environment,file:///c:/tools,/c:/d,"}});
    const auto images = [&](const Flags& flags) {
        return names_of(images_to_stripe(submit(flags), environment, Moment::launch));
    };
    EXPECT_EQ(images({{"benchmark", ""}}), (Names{"/a b/1:2.sqfs", "/c"}));
    EXPECT_EQ(images({{"benchmark-stripe-file", "/py"}}), Names{"/py"});
    EXPECT_EQ(images({{"benchmark-stripe-file", "/py"}, {"benchmark-stripe", "off"}}), Names{});
    EXPECT_EQ(images({{"benchmark-core-dumps", "off"}}), Names{});
}

TEST(BenchmarkSite, KeepsTheGoodArgumentsAndNamesTheBad) {
    Messages problems;
    const PluginConfig site =
        read_plugin_config({"lsf=/x", "assume_lustre=scratch", "lfs=/opt/lfs\r"}, problems);
    EXPECT_EQ(site.lfs, "/opt/lfs");
    EXPECT_EQ(site.lustre_directories, Names{});
    ASSERT_EQ(problems.size(), 2U);
    EXPECT_EQ(problems[1],
              "plugstack.conf: ignoring 'assume_lustre=scratch': expected an absolute path");
}

TEST(BenchmarkOverrides, TheDefaultTimeoutOnlyRaisesAndCanBeUndone) {
    const Variables before{{"PMI_MMAP_SYNC_WAIT_TIME", "900"}};
    MemoryEnvironment environment(before);
    set_mpi_init_timeout({300s, true}, 600s, environment);
    set_mpi_init_timeout({300s, true}, 0s, environment);
    EXPECT_EQ(environment.get("PMI_MMAP_SYNC_WAIT_TIME"), "900");
    EXPECT_EQ(environment.get("SLURM_PMIX_TIMEOUT"), "600");
    restore_mpi_init_timeout(environment);
    EXPECT_EQ(environment.variables, before);

    set_mpi_init_timeout({60s, false}, 600s, environment);
    EXPECT_EQ(environment.get("PMI_MMAP_SYNC_WAIT_TIME"), "60");
    environment.set("PMI_MMAP_SYNC_WAIT_TIME", "70");
    restore_mpi_init_timeout(environment);
    EXPECT_EQ(environment.variables, (Variables{{"PMI_MMAP_SYNC_WAIT_TIME", "70"}}));
}

TEST(BenchmarkOverrides, TheCoreLimitSuitsTheKernelsPattern) {
    EXPECT_EQ(core_limit_for({}, 0, RLIM_INFINITY, "core\n"), 0U);
    EXPECT_EQ(core_limit_for({}, 0, RLIM_INFINITY, "|/usr/lib/systemd/systemd-coredump"), 1U);
    EXPECT_EQ(core_limit_for({}, 0, 0, "|/usr/lib/systemd/systemd-coredump"), 0U);
    EXPECT_EQ(core_limit_for({{{3, 3}}}, 3, 4096, "core\n"), 4096U);
}

}  // namespace
}  // namespace slurmgate::benchmark
