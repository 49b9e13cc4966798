// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include "common/client/submission.hpp"
#include "common/client/update.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

using namespace std::chrono_literals;
using Variables = std::map<std::string, std::string>;

TimeZone zurich() { return TimeZone::named("Europe/Zurich").value(); }
Instant at(std::string_view text) { return zurich().parse(text).value(); }
Instant now() { return at("2025-08-18 14:30"); }

Result<Submission> submit(std::string_view line, const std::string& script = "#!/bin/sh\n",
                          const Variables& environment = {}) {
    const auto read = [&](const std::string& path) -> Result<std::string> {
        if (path == "/home/ana/job.sh") return script;
        if (path == "/home/ana/hosts") return "n2\n# spare\nn1*4\n";
        return failure("no such file");
    };
    return parse_submission(
        {split_words(line).value(), "/home/ana", environment, read, now(), zurich()});
}

Job job_of(std::string_view line, const std::string& script = "#!/bin/sh\n",
           const Variables& environment = {}) {
    const auto submission = submit(line, script, environment);
    if (!submission) ADD_FAILURE() << line << ": " << submission.error();
    Job job = submission ? submission->components.front() : Job{};
    if (!environment.contains("HOSTNAME")) job.submit_host.clear();
    return job;
}

template <class Value>
void expect_error(const Result<Value>& result, std::string_view part) {
    ASSERT_FALSE(result) << part;
    EXPECT_NE(result.error().find(part), std::string::npos) << result.error();
}

Result<Update> update(std::string_view submitted, std::string_view line) {
    return parse_update(split_words(line).value(), job_of(submitted), now(), zurich());
}

TEST(Words, FollowTheShellsQuoting) {
    EXPECT_EQ(split_words(R"(a 'b \c' "d \" \e" f\ g '' h#i $x # j)"),
              (Names{"a", "b \\c", "d \" \\e", "f g", "", "h#i", "$x"}));
    EXPECT_EQ(split_words("a \\\n b"), (Names{"a", "b"}));
    EXPECT_EQ(split_directive("-J a#b c"), (Names{"-J", "a"}));
    EXPECT_EQ(split_directive(R"(-J a\ b "c\ d" \)", {24, 5}), (Names{"-J", "a b", "c d"}));
    EXPECT_EQ(split_directive(R"(-J a\ b "c\ d" \)", {23, 11}), (Names{"-J", "a", "b", "c d"}));
    expect_error(split_words("a 'b"), "not closed");
}

TEST(Submission, OptionsSetTheirMembersAndNoOthers) {
    const std::vector<std::pair<std::string, Job>> cases{
        {"", {}},
        {"-A Grp1 --qo=long -pa,b", {.account = "Grp1", .qos = "long", .partitions = {"a", "b"}}},
        {"-t 2:00:01", {.time = Duration(121min)}},
        {"-t 0 --time-min=0:30", {.time = Duration::unlimited(), .time_min = Duration(1min)}},
        {"--nice -H --no-requeue", {.nice = 100, .hold = true, .requeue = false}},
        {"-N2-4", {.min_nodes = 2, .max_nodes = 4}},
        {"-N8,2,4", {.min_nodes = 2, .max_nodes = 8}},
        {"-N1k", {.min_nodes = 1024, .max_nodes = 1024}},
        {"-N4 -n2", {.min_nodes = 2, .max_nodes = 2, .ntasks = 2}},
        {"-N2 --tasks-per-node=8",
         {.min_nodes = 2, .max_nodes = 2, .ntasks = 16, .ntasks_per_node = 8}},
        {"-n16 --ntasks-per-node=8", {.ntasks = 16, .ntasks_per_node = 8}},
        {"-c4", {.cpus_per_task = 4, .mincpus = 4}},
        {"-B 2:*:2", {.ntasks = 4, .sockets_per_node = 2, .threads_per_core = 2}},
        {"--hint=nomultithread", {.threads_per_core = 1}},
        {"--hint=nomultithread --ntasks-per-core=2", {.ntasks_per_core = 2}},
        {"-w n10,n2,n1,n9,n1", {.min_nodes = 4, .nodelist = "n[1-2,9-10]"}},
        {"-w n[08-11]", {.min_nodes = 4, .nodelist = "n[08-11]"}},
        {"-F hosts", {.min_nodes = 2, .nodelist = "n[1-2]"}},
        {"--exclusive=user", {.sharing = Sharing::exclusive_to_user}},
        {"--mem=500 --tmp=1025k", {.mem = Size{500}, .tmp = Size{2}}},
        {"--mem-per-cpu=0", {.mem = Size{0}}},
        {"--gres=gpu:1 --gres=gpu:a100:2,nvme", {.gres = {{"gpu", "a100", 2}, {"nvme", "", 1}}}},
        {"--gpus-per-node=2 --gres=gpu:2", {.gres = {{"gpu", "", 2}}}},
        {"--gres=none", {}},
        {"-G4 --gpus-per-node=2",
         {.min_nodes = 2,
          .max_nodes = 2,
          .gres = {{"gpu", "", 2}},
          .tres_per_job = {{"gpu", "", 4}}}},
        {"-G2 --ntasks-per-gpu=3",
         {.ntasks = 6, .ntasks_per_gpu = 3, .tres_per_job = {{"gpu", "", 2}}}},
        {"-n2 --tres-per-task=cpu=3,gres/gpu=1",
         {.ntasks = 2, .cpus_per_task = 3, .mincpus = 3, .tres_per_task = {{"gpu", "", 1}}}},
        {"--mail-type=fail --mail-type=begin,nonsense", {.mail_type = {"BEGIN", "FAIL"}}},
        {"-D run/.. -o ../out/%j", {.output = "/home/out/%j"}},
        {"--benchmark --benchmark-tag a=b --uenv x --signal USR1 -W",
         {.benchmark = true,
          .signal = "USR1@60",
          .spank_options = {"uenv_uenv=x"},
          .benchmark_options = {"tag=a=b"}}},
        {"--benchmark --benchmark=off", {.benchmark = false}},
    };
    for (auto [options, expected] : cases) {
        expected.job_name = "job.sh";
        expected.chdir = "/home/ana";
        EXPECT_TRUE(job_of("sbatch " + options + " job.sh") == expected) << options;
    }
}

TEST(Submission, ReadsSlurmsSpellingsOfAMoment) {
    for (const auto& [text, expected] : Variables{
             {"now+90", "2025-08-18 14:31:30"},
             {"now+2hours", "2025-08-18 16:30"},
             {"teatime", "2025-08-18 16:00"},
             {"noon", "2025-08-19 12:00"},
             {"9:15PM", "2025-08-18 21:15"},
             {"tomorrow", "2025-08-19"},
             {"tomorrowT08:00", "2025-08-19 08:00"},
             {"2025-12-24T18:00:05", "2025-12-24 18:00:05"},
             {"01/15", "2026-01-15"},
             {"09/01/25-08:00", "2025-09-01 08:00"},
         }) {
        EXPECT_EQ(job_of("salloc --begin=" + text).begin, at(expected)) << text;
    }
}

TEST(Submission, RefusesWhatTheClientWould) {
    for (const auto& [line, message] : Variables{
             {"qsub job.sh", "not 'qsub'"},
             {"sbatch --partiton=a job.sh", "did you mean '--partition'?"},
             {"sbatch --mem-per=1 job.sh", "--mem-per-cpu, --mem-per-gpu"},
             {"sbatch -y job.sh", "unknown option '-y'"},
             {"salloc --array=1-2", "unknown option '--array'"},
             {"sbatch -t", "--time needs a value"},
             {"sbatch --hold=1 job.sh", "--hold takes no value"},
             {"sbatch -t 2h job.sh", "--time: '2h'"},
             {"sbatch -n0 job.sh", "--ntasks: '0'"},
             {"sbatch -c 65534 job.sh", "--cpus-per-task: '65534'"},
             {"sbatch -N4-2 job.sh", "--nodes: the range '4-2'"},
             {"sbatch --mem=1.5G job.sh", "--mem: '1.5G'"},
             {"sbatch --mem=1G --mem-per-cpu=1G job.sh", "exclude each other"},
             {"sbatch --gres=gpu:-2 job.sh", "--gres: 'gpu:-2'"},
             {"sbatch --gpus-per-task=1 job.sh", "needs --ntasks or --gpus"},
             {"sbatch -G3 --gpus-per-node=2 job.sh", "do not divide"},
             {"sbatch -G1 -N2 job.sh", "--nodes=2 needs more than 1 gpu"},
             {"sbatch -w 'n[1-' job.sh", "node list"},
             {"sbatch --begin=soon job.sh", "--begin: 'soon'"},
             {"sbatch --wrap=true job.sh", "--wrap takes no script"},
             {"sbatch -a 1-2 : -n1 job.sh", "cannot be an --array"},
             {"srun -n2", "needs a command"},
         }) {
        expect_error(submit(line), message);
    }
    for (const auto& [script, message] : Variables{
             {"", "is empty"},
             {"echo\n", "must start with #!"},
             {"\xEF\xBB\xBF#!/bin/sh\n", "byte order mark"},
             {"#!/bin/sh\r\n#SBATCH -n2\r\n", "DOS line breaks"},
             {"#!/bin/sh\n\n#SBATCH -J 'a\n", "job.sh: line 3"},
             {"#!/bin/sh\n#SBATCH -J a b\n", "'b' in an #SBATCH line"},
         }) {
        expect_error(submit("sbatch job.sh", script), message);
    }
}

TEST(Submission, HostnameStandsForTheSubmitHost) {
    EXPECT_EQ(job_of("srun true", "", {{"HOSTNAME", "login2.example"}}).submit_host, "login2");
}

TEST(Submission, CommandLineBeatsVariablesWhichBeatTheScript) {
    const Job job = job_of("sbatch -A typed --mem-per-cpu=1G job.sh -n 7",
                           "#!/bin/sh\n#SBATCH -A script -q script # -n9\n\n  # note\n"
                           "#SBATCH -p script\n #SBATCH -n8\ndate\n#SBATCH -n6\n",
                           {{"SBATCH_ACCOUNT", "variable"},
                            {"SBATCH_QOS", "variable"},
                            {"SBATCH_MEM_PER_NODE", "4G"},
                            {"SBATCH_OVERCOMMIT", "0"},
                            {"SALLOC_PARTITION", "other"}});
    EXPECT_TRUE((job == Job{.account = "typed",
                            .qos = "variable",
                            .partitions = {"script"},
                            .mem_per_cpu = Size{1024},
                            .job_name = "job.sh",
                            .chdir = "/home/ana",
                            .args = {"-n", "7"}}));
    expect_error(submit("salloc", "", {{"SALLOC_TIMELIMIT", "x"}}), "SALLOC_TIMELIMIT: 'x'");
}

TEST(Submission, LaterComponentsInheritOnlySomeOptions) {
    for (const auto& submission :
         {submit("sbatch -t 5 -p a -n2 : -c3 job.sh"), submit("srun -t 5 -p a -n2 x : -c3 y"),
          submit("sbatch job.sh",
                 "#!/bin/sh\n#SBATCH -t 5 -p a -n2\n#SBATCH hetjob\n#SBATCH -c3\n")}) {
        ASSERT_EQ(submission.value().components.size(), 2U);
        const Job& second = submission->components.back();
        EXPECT_EQ(second.het_index, 1U);
        EXPECT_EQ(second.time, Duration(5min));
        EXPECT_EQ(second.partitions, Names{});
        EXPECT_EQ(requested_cores(second), 3U);
    }
}

TEST(Submission, NamesJobsAsTheClientsDo) {
    EXPECT_EQ(job_of("sbatch --wrap date").job_name, "wrap");
    EXPECT_EQ(job_of("/usr/bin/srun /bin/date -u").job_name, "date");
    EXPECT_EQ(job_of("salloc bash").job_name, "interactive");
}

TEST(Submission, FollowsTheReleaseWhereClientsDiffer) {
    const auto in_release = [](SlurmRelease release, std::string_view line) {
        return parse_submission({.words = split(line, " "),
                                 .directory = "/",
                                 .environment = {{"SLURM_CPUS_PER_TASK", "2"}},
                                 .release = release});
    };
    const auto* uneven = "srun -N2 -n3 --ntasks-per-node=4 true";
    EXPECT_EQ(requested_cores(in_release({22, 5}, uneven).value().components.front()), 3U);
    EXPECT_EQ(requested_cores(in_release({24, 11}, uneven).value().components.front()), 16U);
    expect_error(in_release({22, 5}, "salloc -N1 -w n[1-2]"), "--nodes allows 1");
    EXPECT_EQ(node_count(in_release({24, 11}, "salloc -N1 -w n[1-2]").value().components.front()),
              1U);
}

TEST(Submission, AnUnreadableScriptIsOnlyANote) {
    EXPECT_EQ(submit("sbatch gone.sh").value().notes,
              Names{"the #SBATCH lines of gone.sh were not read: no such file"});
}

TEST(Update, LaysTheNamedMembersOverTheJob) {
    const auto changed = update("sbatch -t 30 -p a -q long --mem=1G job.sh",
                                "scontrol update job 7 timel+=1:00:00 PART=b,c QOS= "
                                "MinMemoryCPU=200 Priority=5")
                             .value();
    EXPECT_TRUE((changed.asked ==
                 Job{.partitions = {"b", "c"}, .time = Duration(90min), .mem_per_cpu = Size{200}}));
    EXPECT_TRUE(changed.updated == job_of("sbatch -t 90 -p b,c --mem-per-cpu=200 job.sh"));
}

TEST(Update, CountsTheCoresThatSlurmWouldGrant) {
    for (const auto& [settings, cores] : std::map<std::string, Count>{{"NumCPUs=32", 32},
                                                                      {"NumTasks=2", 8},
                                                                      {"NumTasks=2 NumCPUs=4", 4},
                                                                      {"NumNodes=6", 12},
                                                                      {"CPUsPerTask=4", 16},
                                                                      {"MinCPUsNode=20", 20}}) {
        const auto changed = update("sbatch -n4 -c2 job.sh", "scontrol update " + settings);
        EXPECT_EQ(requested_cores(changed.value().updated), cores) << settings;
    }
}

TEST(Update, HoldAndReleaseChangeNothing) {
    for (const auto* line :
         {"scontrol hold 7", "scontrol release 7", "scontrol update Priority=0"}) {
        const auto changed = update("sbatch -H -n4 job.sh", line).value();
        EXPECT_TRUE(changed.updated == changed.old && changed.asked == Job{}) << line;
    }
}

TEST(Update, RefusesWhatSlurmWouldNotCarryOut) {
    for (const auto& [line, message] : Variables{
             {"scontrol show job", "is not an update"},
             {"scontrol update TimeLimt=5", "did you mean 'TimeLimit'?"},
             {"scontrol update TimeLimit-=31", "more than the job's limit"},
             {"scontrol update NumCPUs+=1", "only TimeLimit"},
             {"scontrol update NumTasks=x", "NumTasks: 'x'"},
             {"scontrol update Account", "needs a value"},
         }) {
        expect_error(update("sbatch -t 30 --time-min=10 --gres=gpu:2 job.sh", line), message);
    }
}

}  // namespace
}  // namespace slurmgate
