// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/options.hpp"

#include <getopt.h>

#include <array>

#include "common/base/units.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate {
namespace {

// Each word is `[LETTER|]name`, then `=` if it needs a value or `?` if it may have one.
constexpr std::string_view options_of_all =
    "A|account= acctg-freq= autocomplete= b|begin= bb= bbf= D|chdir= cluster= cluster-constraint= "
    "M|clusters= comment= consolidate-segments C|constraint= container= container-id= "
    "container-type= context= contiguous S|core-spec= "
    "cores-per-socket= cpu-freq= cpus-per-gpu= c|cpus-per-task= deadline= delay-boot= "
    "d|dependency= m|distribution= x|exclude= exclusive? extra= B|extra-node-info= gid= gpu-bind= "
    "gpu-freq= G|gpus= gpus-per-node= gpus-per-socket= gpus-per-task= gres= gres-flags= h|help "
    "hint= H|hold J|job-name= L|licenses= mail-type= mail-user= mcs-label= mem= mem-bind= "
    "mem-per-cpu= mem-per-gpu= mem-update= mincpus= network= nice? k|no-kill? F|nodefile= "
    "w|nodelist= N|nodes= "
    "n|ntasks= ntasks-per-core= ntasks-per-gpu= ntasks-per-node= ntasks-per-socket= "
    "ntasks-per-tres= oom-kill-step? O|overcommit s|oversubscribe p|partition= power= prefer= "
    "priority= profile= q|qos= Q|quiet reboot reservation= resources= resv-ports? segment= signal= "
    "sockets-per-node= spread-job spread-segments stepmgr switches= tasks-per-node= thread-spec= "
    "threads-per-core= t|time= time-min= tmp= tres-bind= tres-per-task= uid= usage use-min-nodes "
    "v|verbose V|version wckey=";

constexpr std::string_view uenv_options = "uenv= view= repo= no-default-view uenv-passthrough=";
constexpr std::string_view pyxis_options =
    "environment= container-image= container-mounts= container-workdir= container-name= "
    "container-save= "
    "container-env= container-mount-home no-container-mount-home container-remap-root "
    "no-container-remap-root container-entrypoint no-container-entrypoint "
    "container-entrypoint-log container-writable container-readonly container-unshare=";

// By `Client`.
constexpr std::array<std::string_view, 3> own_options{
    "a|array= batch= e|error= export= export-file= external get-user-env? ignore-pbs i|input= "
    "kill-on-invalid-dep= no-requeue open-mode= o|output= parsable propagate? requeue? test-only "
    "W|wait wait-all-nodes= wrap=",

    "bell get-user-env? I|immediate? K|kill-command? no-bell no-shell wait-all-nodes= x11?",

    "accel-bind= async bcast? bcast-exclude= compress? cpu-bind= cpu_bind= debugger-test "
    "X|disable-status epilog= e|error= exact export= external-launcher? het-group= ignore-signals= "
    "I|immediate? "
    "i|input= interactive jobid= K|kill-on-bad-exit? l|label mpi= msg-timeout= multi-prog "
    "Z|no-allocate open-mode= o|output= overlap pack-group= parsable E|preserve-env prolog= "
    "propagate? pty? "
    "quit-on-interrupt r|relative= send-libs? slurmd-debug= task-epilog= task-prolog= test-only "
    "T|threads= treewidth= u|unbuffered W|wait= wait-for-children whole x11?"};

// The variables that bear on a Job, as `NAME=option`. These take the client's prefix.
constexpr std::string_view variables_of_all =
    "ACCOUNT=account CONSTRAINT=constraint CPUS_PER_GPU=cpus-per-gpu EXCLUSIVE=exclusive GPUS=gpus "
    "GPUS_PER_NODE=gpus-per-node GPUS_PER_SOCKET=gpus-per-socket GPUS_PER_TASK=gpus-per-task "
    "GRES=gres HINT=hint MEM_PER_CPU=mem-per-cpu MEM_PER_GPU=mem-per-gpu MEM_PER_NODE=mem "
    "OVERCOMMIT=overcommit PARTITION=partition QOS=qos RESERVATION=reservation "
    "THREADS_PER_CORE=threads-per-core TIMELIMIT=time TRES_PER_TASK=tres-per-task WCKEY=wckey "
    "ACCTG_FREQ=acctg-freq BURST_BUFFER=bb CLUSTERS=clusters CLUSTER_CONSTRAINT=cluster-constraint "
    "CORE_SPEC=core-spec CPU_FREQ_REQ=cpu-freq DELAY_BOOT=delay-boot GPU_BIND=gpu-bind "
    "GPU_FREQ=gpu-freq GRES_FLAGS=gres-flags MEM_BIND=mem-bind NETWORK=network NO_KILL=no-kill "
    "OPEN_MODE=open-mode POWER=power PROFILE=profile REQ_SWITCH=switches SIGNAL=signal "
    "SPREAD_JOB=spread-job THREAD_SPEC=thread-spec TRES_BIND=tres-bind "
    "CONSOLIDATE_SEGMENTS=consolidate-segments SPREAD_SEGMENTS=spread-segments "
    "USE_MIN_NODES=use-min-nodes WAIT_ALL_NODES=wait-all-nodes";
constexpr std::array<std::string_view, 3> variable_prefixes{"SBATCH_", "SALLOC_", "SLURM_"};
constexpr std::array<std::string_view, 3> own_variables{
    "SLURM_HINT=hint SBATCH_ARRAY_INX=array SBATCH_DISTRIBUTION=distribution SBATCH_ERROR=error "
    "SBATCH_INPUT=input SBATCH_JOB_NAME=job-name SBATCH_NO_REQUEUE=no-requeue SBATCH_OUTPUT=output "
    "SBATCH_REQUEUE=requeue SBATCH_BATCH=batch SBATCH_CONTAINER=container SBATCH_EXPORT=export "
    "SBATCH_CONTAINER_ID=container-id SBATCH_GET_USER_ENV=get-user-env "
    "SBATCH_CONTAINER_TYPE=container-type SBATCH_SEGMENT_SIZE=segment",

    "SLURM_HINT=hint SALLOC_IMMEDIATE=immediate SALLOC_CONTAINER_TYPE=container-type "
    "SALLOC_SEGMENT_SIZE=segment",

    "SLURM_CPUS_PER_TASK=cpus-per-task SRUN_CPUS_PER_TASK=cpus-per-task "
    "SLURM_DEPENDENCY=dependency SLURM_DISTRIBUTION=distribution SLURM_JOB_ID=jobid "
    "SLURM_JOB_NAME=job-name SLURM_JOB_NUM_NODES=nodes SLURM_NCORES_PER_SOCKET=cores-per-socket "
    "SLURM_NPROCS=ntasks SLURM_NTASKS=ntasks SLURM_NSOCKETS_PER_NODE=sockets-per-node "
    "SLURM_NTASKS_PER_CORE=ntasks-per-core SLURM_NTASKS_PER_NODE=ntasks-per-node "
    "SLURM_NTASKS_PER_GPU=ntasks-per-gpu SLURM_REMOTE_CWD=chdir SLURM_WORKING_DIR=chdir "
    "SLURM_CPU_BIND=cpu-bind SLURM_OOM_KILL_STEP=oom-kill-step SLURM_RESV_PORTS=resv-ports "
    "SRUN_CONTAINER=container SRUN_CONTAINER_ID=container-id "
    "SRUN_CONTAINER_TYPE=container-type SRUN_SEGMENT_SIZE=segment"};

constexpr std::string_view inherited_options =
    "account array begin benchmark chdir comment deadline dependency error exclude hold input "
    "job-name mcs-label mem nice no-requeue no-shell output prefer qos requeue reservation time "
    "time-min wckey acctg-freq batch cluster-constraint clusters container container-id context "
    "delay-boot export extra get-user-env immediate kill-on-invalid-dep no-kill open-mode priority "
    "profile pty reboot signal wait-all-nodes x11 container-type mem-update";

// getopt_long's codes for options that have no letter start here.
constexpr int first_long_code = 256;

struct KnownOption {
    std::string name;
    int code = 0;
    int argument = no_argument;
};

std::vector<KnownOption> known_options(Client client) {
    std::vector<KnownOption> known;
    for (const auto list : {options_of_all, uenv_options, pyxis_options,
                            own_options.at(static_cast<std::size_t>(client))}) {
        for (const auto& word : split(list, " ")) {
            KnownOption entry{
                split(word, "|=?").back(),
                word[1] == '|' ? word[0] : first_long_code + static_cast<int>(known.size())};
            if (word.ends_with('=')) entry.argument = required_argument;
            if (word.ends_with('?')) entry.argument = optional_argument;
            known.push_back(std::move(entry));
        }
    }
    for (const auto& ours : benchmark::options()) {
        known.push_back({ours.name, first_long_code + static_cast<int>(known.size()),
                         ours.may_be_bare() ? optional_argument : required_argument});
    }
    return known;
}

bool is_later_than(SlurmRelease release, std::string_view option) {
    return std::ranges::any_of(supported_releases, [&](const SupportedRelease& later) {
        return later.release > release && contains(split(later.new_options, " "), option);
    });
}

std::string_view usual_name(std::string_view name) {
    if (name == "cluster") return "clusters";
    if (name == "cpu_bind") return "cpu-bind";
    if (name == "tasks-per-node") return "ntasks-per-node";
    return name == "ntasks-per-tres" ? "ntasks-per-gpu" : name;
}

std::string unknown_option(const std::string& word, const std::vector<KnownOption>& known) {
    const std::string name = word.substr(2, word.find('=') - 2);
    Names meanings = names_of(known);
    std::erase_if(meanings, [&](const auto& full) { return !full.starts_with(name); });
    if (meanings.size() > 1) {
        return fmt::format("'--{}' is ambiguous: it could be --{}", name, join(meanings, ", --"));
    }
    const std::string guess = closest(name, names_of(known));
    return fmt::format("unknown option '--{}'{}", name,
                       guess.empty() ? "" : fmt::format("; did you mean '--{}'?", guess));
}

// How Slurm reads the variable of an option that takes no value.
bool switches_on(const std::string& value) {
    return value.empty() || lower(value) == "yes" || parse_count(value).value_or(0) != 0;
}

}  // namespace

Result<GivenOptions> take_options(Client client, SlurmRelease release,
                                  std::span<const std::string>& words) {
    auto known = known_options(client);
    // A later release's option is taken in full, but makes no abbreviation ambiguous.
    std::erase_if(known, [&](const KnownOption& entry) {
        return is_later_than(release, entry.name) &&
               std::ranges::none_of(words, [&](std::string_view word) {
                   return word.starts_with("--") &&
                          word.substr(2, word.find('=') - 2) == entry.name;
               });
    });
    std::string letters = "+:";
    std::vector<option> table;
    for (const auto& entry : known) {
        table.push_back({entry.name.c_str(), entry.argument, nullptr, entry.code});
        if (entry.code >= first_long_code) continue;
        letters += static_cast<char>(entry.code);
        letters.append(static_cast<std::size_t>(entry.argument), ':');
    }
    table.emplace_back();

    Strings copies{""};
    copies.insert(copies.end(), words.begin(), words.end());
    std::vector<char*> argv;
    for (auto& copy : copies) argv.push_back(copy.data());
    argv.push_back(nullptr);

    GivenOptions given;
    optind = 0;
    while (true) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): only the command reads command lines.
        const int code = getopt_long(static_cast<int>(copies.size()), argv.data(), letters.c_str(),
                                     table.data(), nullptr);
        if (code == -1) break;
        const int meant = code == '?' || code == ':' ? optopt : code;
        const auto entry = std::find_if(known.begin(), known.end(),
                                        [&](const auto& one) { return one.code == meant; });
        if (meant == 0)
            return tl::make_unexpected(unknown_option(*(argv.begin() + optind - 1), known));
        if (entry == known.end()) return failure("unknown option '-{}'", static_cast<char>(meant));
        if (code == ':') return failure("--{} needs a value", entry->name);
        if (code == '?') return failure("--{} takes no value", entry->name);
        given.push_back({std::string(usual_name(entry->name)), optarg == nullptr ? "" : optarg});
    }
    words = words.subspan(static_cast<std::size_t>(optind) - 1);
    return given;
}

GivenOptions options_in_environment(Client client, SlurmRelease release,
                                    const std::map<std::string, std::string>& environment) {
    const auto known = known_options(client);
    const auto index = static_cast<std::size_t>(client);
    GivenOptions given;
    const auto read = [&](std::string_view list, std::string_view prefix) {
        for (const auto& word : split(list, " ")) {
            const Strings pair = split(word, "=");
            const auto found = environment.find(std::string(prefix) + pair.front());
            if (found == environment.end()) continue;
            const auto* entry = find_named(known, pair.back());
            if (entry != nullptr && !is_later_than(release, entry->name) &&
                (entry->argument != no_argument || switches_on(found->second))) {
                given.push_back({pair.back(), found->second, found->first});
            }
        }
    };
    read(own_variables.at(index), "");
    read(variables_of_all, variable_prefixes.at(index));
    return given;
}

Names option_names(Client client) { return names_of(known_options(client)); }

std::string_view spank_plugin_of(std::string_view name) {
    if (contains(split(uenv_options, " ="), name)) return "uenv";
    return contains(split(pyxis_options, " ="), name) ? "pyxis" : "";
}

bool is_inherited(std::string_view name) { return contains(split(inherited_options, " "), name); }

const GivenOption* last_use(const GivenOptions& options, std::string_view name) {
    const auto found = std::find_if(options.rbegin(), options.rend(),
                                    [&](const auto& given) { return given.name == name; });
    return found == options.rend() ? nullptr : &*found;
}

}  // namespace slurmgate
