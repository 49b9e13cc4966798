// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/rewrite.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/hostlist.hpp"
#include "common/benchmark/commands.hpp"
#include "common/benchmark/images.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/benchmark/command_line.hpp"
#include "spank/guarded.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr const char* rewritten_variable = "SLURM_BENCHMARK_RUN_REWRITTEN";

// The path of the nodes' copies, or else the same path. The supervisor says why there are none.
std::string local_copy_of(const std::string& image, const Environment& environment) {
    const std::string path = environment.get(run_images_variable).value_or("");
    if (path.empty() ||
        image.starts_with(environment.get(run_node_directory_variable).value_or(path)))
        return image;
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    std::error_code error;
    const std::string request = std::filesystem::absolute(image, error).string() + '\0';
    if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
        slurm_info(
            "benchmark: using the original of %s, since only the script's own srun can have it "
            "copied",
            printable(image).c_str());
        return image;
    }
    std::array<char, PATH_MAX> answer{};
    const auto length =
        TEMP_FAILURE_RETRY(recv(connection.get(), answer.data(), answer.size(), MSG_WAITALL));
    return length > 0 ? std::string(answer.data(), length) : image;
}

bool may_take_value(const std::string& word) {
    if (word.starts_with("--")) return word.find('=') == word.npos;
    return word.starts_with('-') && word.size() == 2;
}

bool is_program(const std::string& word) {
    const auto runs = [](const std::string& path) {
        std::error_code error;
        return std::filesystem::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
    };
    return runs(word) ||
           std::ranges::any_of(split(ProcessEnvironment().get("PATH").value_or(""), ":"),
                               [&](const auto& directory) { return runs(directory + "/" + word); });
}

// srun's own options end at a program's name, or at a word that can be no option's value.
template <class Edit>
void edit_option(Arguments& words, const std::string& letter, const std::string& name,
                 const Edit& edit) {
    for (std::size_t at = 1; at < words.size(); ++at) {
        const std::string& previous = words[at - 1];
        std::string& word = words[at];
        if (previous == letter || previous == name) {
            word = edit(word);
        } else if (word.starts_with(name + "=")) {
            word = name + "=" + edit(word.substr(name.size() + 1));
        } else if (word.starts_with(letter) && word != letter) {
            word = letter + edit(word.substr(letter.size()));
        } else if (!word.starts_with('-') && (!may_take_value(previous) || is_program(word))) {
            return;
        }
    }
}

// An idle step keeps other steps off a node, but not those that overlap. --exclude does, but it
// would put the script's concurrent steps onto one node, so only these get it.
void avoid_hidden_nodes(Arguments& words, const Environment& environment) {
    const auto hidden = environment.get(run_hidden_variable);
    const bool overlaps =
        environment.get("SLURM_OVERLAP") || std::ranges::any_of(words, [](const std::string& word) {
            return word == "--overl" || word == "--overla" || word == "--overlap" ||
                   word.starts_with("--external-l") || is_mpi_daemon(word);
        });
    if (!hidden || (!overlaps && environment.get(run_held_variable))) return;
    // The user's own list would replace the first. One with a slash is a file.
    edit_option(words, "-x", "--exclude", [&](const std::string& nodes) {
        return nodes.find('/') == nodes.npos ? nodes + "," + *hidden : nodes;
    });
    words.insert(words.begin() + 1, "--exclude=" + *hidden);
}

// --relative counts within the whole allocation.
void count_past_hidden_nodes(Arguments& words, const Environment& environment) {
    const auto nodes_in = [&](const char* variable) {
        return listed_hosts(environment.get(variable).value_or("")).value_or(Names());
    };
    edit_option(words, "-r", "--relative", [&](const std::string& value) {
        const Names hidden = nodes_in(run_hidden_variable);
        const Names allocated = nodes_in(run_allocated_variable);
        const auto wanted = parse_count(value);
        for (std::size_t at = 0, working = 0; wanted && at < allocated.size(); ++at) {
            if (!contains(hidden, allocated[at]) && working++ == *wanted) return std::to_string(at);
        }
        return value;
    });
}

bool may_have_node_directory(const Arguments& words, const Environment& environment) {
    return std::ranges::any_of(words,
                               [](const auto& word) { return word.starts_with("--benchmark-"); }) ||
           std::ranges::any_of(
               Names{run_node_directory_variable, run_hidden_variable, "SLURM_BENCHMARK_REPORT",
                     "SLURM_BENCHMARK_STAGE_IN", "SLURM_BENCHMARK_STAGE_OUT"},
               [&](const auto& name) { return environment.get(name).has_value(); });
}

// On a node, newer releases let no plugin add to an option that srun has sent.
void move_container_mounts(Arguments& words, Environment& environment) {
    // The components of a heterogeneous step share one environment.
    if (contains(words, std::string(":"))) return;
    const std::string name = "--container-mounts";
    constexpr const char* mark = "\n";
    Strings mounts;
    edit_option(words, name, name, [&](const std::string& value) {
        mounts.push_back(value);
        return std::string(mark);
    });
    if (mounts.empty()) return;
    Arguments kept;
    for (std::size_t at = 0; at < words.size(); ++at) {
        if (words[at] == name && at + 1 < words.size() && words[at + 1] == mark) {
            ++at;
        } else if (words[at] != name + "=" + mark) {
            kept.push_back(words[at]);
        }
    }
    words = std::move(kept);
    environment.set(mounts_variable, join(mounts, ","));
}

}  // namespace

void rewrite_srun() {
    ProcessEnvironment environment;
    const bool is_done = environment.get(rewritten_variable) == std::to_string(getpid());
    environment.unset(rewritten_variable);
    if (is_done) return;
    environment.unset(mounts_variable);
    const Arguments given = own_command_line();
    if (!may_have_node_directory(given, environment)) return;
    const auto local = [&](const std::string& image) { return local_copy_of(image, environment); };
    Arguments words = with_container_images(given, local);
    for (const char* name :
         {"SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_image", "PYXIS_CONTAINER_IMAGE"}) {
        if (const auto image = environment.get(name); image && is_image_path(*image))
            environment.set(name, local(*image));
    }
    count_past_hidden_nodes(words, environment);
    move_container_mounts(words, environment);
    avoid_hidden_nodes(words, environment);
    if (words == given) return;
    environment.set(rewritten_variable, std::to_string(getpid()));
    std::vector<char*> argv;
    for (auto& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), argv.data());
    slurm_error("benchmark: cannot start srun anew: %s", error_text(errno).c_str());
    std::exit(EXIT_FAILURE);
}

void rewrite_uenv_mounts(Environment& environment) {
    const auto list = environment.get("UENV_MOUNT_LIST");
    if (!list || !environment.get(run_images_variable)) return;
    Strings mounts = split(*list);
    for (auto& mount : mounts) {
        const auto length = std::min(mount.rfind(":/"), mount.size());
        if (is_image_path(mount))
            mount.replace(0, length, local_copy_of(mount.substr(0, length), environment));
    }
    environment.set("UENV_MOUNT_LIST", join(mounts, ","));
}

}  // namespace slurmgate::benchmark
