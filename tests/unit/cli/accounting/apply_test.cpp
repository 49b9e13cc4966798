// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "cli/accounting/wanted.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "common/base/files.hpp"

namespace slurmgate {
namespace {

class SiteConf : public testing::Test {
  protected:
    void SetUp() override { ASSERT_NE(mkdtemp(directory_.data()), nullptr); }
    void TearDown() override { std::filesystem::remove_all(directory_); }

    void write(const std::string& name, std::string_view text) {
        ASSERT_TRUE(replace_file(directory_ + "/" + name, text, 0600));
    }
    Result<SlurmConf> read(std::string_view text) {
        write("slurm.conf", text);
        return read_slurm_conf(directory_ + "/slurm.conf");
    }
    Count cpus(std::string_view text) { return read(text).and_then(node_inventory).value().cpus; }

    /// The lines that set something. Leaves the diagnostics in `said`.
    Strings lines(const Site& site, std::string_view text) {
        const auto conf = read(text).value();
        Diagnostics diagnostics;
        const auto generated = generate_conf(site, conf, node_inventory(conf).value(),
                                             {"/opt/gate", "/usr/lib/slurm"}, diagnostics);
        said.clear();
        for (const auto& diagnostic : diagnostics.sorted()) {
            said += replace_all(diagnostic.summary(), directory_ + "/", "") + "\n";
        }
        auto all = split(generated.text, "\n");
        std::erase_if(all, [](const auto& line) { return line.starts_with('#'); });
        return all;
    }

    std::string said;

  private:
    std::string directory_ = testing::TempDir() + "slurmgate-XXXXXX";
};

TEST_F(SiteConf, CountsCpusAsSlurmDoes) {
    EXPECT_EQ(cpus("NodeName=a[1-3]"), 3);
    EXPECT_EQ(cpus("NodeName=a Sockets=2 CoresPerSocket=8 ThreadsPerCore=2"), 32);
    EXPECT_EQ(cpus("NodeName=a CPUs=16 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2"), 16);
    EXPECT_EQ(cpus("NodeName=a Boards=2 SocketsPerBoard=2 CoresPerSocket=3"), 12);
    EXPECT_EQ(cpus("NodeName=a Procs=6\nNodeName=b CPUs=9 State=FUTURE"), 6);
    EXPECT_EQ(cpus("nodename = a \\\r\n  cpus = \"5\" # CPUs=7\r\n#NodeName=b"), 5);
}

TEST_F(SiteConf, CarriesDefaultsThroughIncludedFiles) {
    write("big.conf", "NodeName=DEFAULT RealMemory=9\nNodeName=b[1-2]\nNodeName=c CPUs=1\n");
    EXPECT_EQ(cpus("ClusterName=Big\nNodeName=default CPUs=4\ninclude %c.conf\nNodeName=d"), 13);
    EXPECT_NE(read("Include slurm.conf").error().find("include each other"), std::string::npos);
}

TEST_F(SiteConf, RulesAloneNeedOnlyThePlugin) {
    EXPECT_EQ(lines({}, ""),
              (Names{"PluginDir=/usr/lib/slurm:/opt/gate", "JobSubmitPlugins=slurmgate"}));
    EXPECT_EQ(lines({}, "PluginDir=/x:/opt/gate/\nJobSubmitPlugins=job_submit/slurmgate"), Names{});
    EXPECT_EQ(said, "");
}

TEST_F(SiteConf, KeepsWhatTheSiteHas) {
    const Site site{.qos = {{.name = "a",
                             .priority = 1,
                             .preempt = {"b"},
                             .slurm = {{"MaxTRESPerUser/gres/gpu", "1"}}}}};
    EXPECT_EQ(
        lines(site,
              "PluginDir=/x\nJobSubmitPlugins=lua\nAccountingStorageEnforce=safe,wckeys\n"
              "AccountingStorageTRES=license/m\nPriorityWeightQOS=7\nPreemptMode=GANG"),
        (Names{"PluginDir=/x:/opt/gate", "JobSubmitPlugins=lua,slurmgate",
               "AccountingStorageEnforce=safe,wckeys,qos",
               "AccountingStorageTRES=license/m,gres/gpu", "PriorityType=priority/multifactor",
               "PreemptType=preempt/qos", "PreemptMode=REQUEUE,GANG"}));
}

TEST_F(SiteConf, NamesLinesThatUndoOursOrWouldStopTheController) {
    lines({}, "Include slurmgate.conf\nJobSubmitPlugins=lua");
    EXPECT_TRUE(said.starts_with("slurm.conf:2:1: warning: this line undoes")) << said;
    lines({.qos = {{.name = "a", .preempt = {"b"}}}}, "Include slurmgate.conf\nPreemptMode=OFF");
    EXPECT_TRUE(said.starts_with("slurm.conf:2:1: error: this line undoes")) << said;

    const Site site{.partitions = {{.name = "p", .nodes = "set,n1", .is_default = true}}};
    const std::string nodes = "NodeName=n1\nNodeSet=set Nodes=n1\n";
    lines(site, nodes + "PartitionName=p");
    EXPECT_TRUE(said.starts_with("slurm.conf:3:1: error: partition p is also")) << said;
    lines(site, nodes + "PartitionName=q Default=YES");
    EXPECT_TRUE(said.starts_with("slurm.conf:3:1: warning: the policy's default")) << said;
    lines(site, nodes);
    EXPECT_EQ(said, "");
}

TEST(PartitionLines, AreNotConfusedWithOtherSettings) {
    const auto lines =
        partition_lines_in("JobSubmitPlugins=slurmgate\nPartitionName=slurmgate Nodes=n1\n");
    ASSERT_EQ(lines.size(), 1);
    EXPECT_EQ(lines[0].to_text(), "PartitionName=slurmgate Nodes=n1");
}

Names shown(const Changes& changes) {
    Strings lines;
    for (const auto& change : changes) lines.push_back(change.to_text());
    return lines;
}

TEST(WantedRecords, DifferOnlyInWhatThePolicyGoverns) {
    const Site site{
        .accounts = {
            {.name = "b", .shares = 1, .users = {{.name = "ana", .slurm = {{"GrpTRES/cpu", "2"}}}}},
            {.name = "a", .member_caps = {{"GrpTRES/cpu", "8"}}}}};
    const Records actual{
        {RecordId::of_account("b"), {{setting::shares, "4"}, {setting::qos, "theirs"}}},
        {RecordId::of_account("other"), {{setting::shares, "9"}}}};
    const auto wanted = wanted_records(site, {{"b", {{"ana"}}}, {"a", {{"ana"}}}}, 0, actual, {});
    EXPECT_EQ(
        shown(difference(wanted, actual)),
        (Names{"+ account a", "~ account b: Fairshare 4 -> (unset)",
               "+ user ana in a: GrpTRES/cpu=8", "+ user ana in b: GrpTRES/cpu=2 IsDefault=yes"}));
    EXPECT_TRUE(difference(wanted, wanted).empty());
}

TEST(WantedRecords, RoundSharesOfTheClusterDown) {
    const auto bank = [](double percent, Count cpus) {
        const Allocation allocation{.bank_qos = "bank",
                                    .max_cores = Percentage{percent},
                                    .bank = Funds{{{core_hours, {{.amount = 4.1}}}}}};
        const Site site{.accounts = {{.name = "a", .allocation = allocation}}};
        return wanted_records(site, {{"a", {}}}, cpus, {}, {}).at(RecordId::of_qos("bank"));
    };
    EXPECT_EQ(bank(20, 24).at(setting::cores), "4");
    EXPECT_EQ(bank(4.1, 3000).at(setting::cores), "123");
    EXPECT_EQ(bank(1, 1).at(setting::minutes_of(core_hours)), "246");
}

TEST(WantedRecords, AreRefusedIfSlurmCouldNotHoldThem) {
    const auto errors = [](const Qos& qos) {
        const Site site{.qos = {qos}, .default_qos = qos.name};
        const Records actual{{RecordId::of_qos("theirs"), {{setting::preempt, "looping"}}}};
        Diagnostics diagnostics;
        check_records(site, wanted_records(site, {}, 0, actual, {}), actual, diagnostics);
        return diagnostics.error_count();
    };
    EXPECT_EQ(errors({.name = "a", .priority = 2'147'483'647, .preempt = {"theirs"}}), 0);
    EXPECT_EQ(errors({.name = "a", .priority = 2'147'483'648}), 1);
    EXPECT_EQ(errors({.name = "a", .preempt = {"nowhere"}}), 1);
    EXPECT_EQ(errors({.name = "looping", .preempt = {"theirs"}}), 1);
}

}  // namespace
}  // namespace slurmgate
