// SPDX-License-Identifier: GPL-2.0-or-later
#include <filesystem>

#include "cli/cluster/fragment.hpp"
#include "cli/commands.hpp"
#include "cli/offline.hpp"
#include "cli/test_runner.hpp"
#include "cli/trust.hpp"
#include "common/base/files.hpp"

namespace slurmgate {
namespace {

namespace fs = std::filesystem;

// Keeps what it reads, so that the bytes installed are the bytes that were tested.
class KeptSources : public DiskSources {
  public:
    Result<std::string> read(const std::string& path) override {
        if (const auto found = contents.find(path); found != contents.end()) return found->second;
        auto bytes = DiskSources::read(path);
        if (bytes) contents[path] = *bytes;
        return bytes;
    }

    std::map<std::string, std::string> contents;
};

struct Copy {
    std::string from;
    fs::path to;
};

// The loader puts the policy's directory before each relative path, as it was typed.
fs::path relative_to_policy(const Policy& policy, const std::string& path) {
    return fs::path(path.substr(policy.files.front().rfind('/') + 1)).lexically_normal();
}

// Files that the policy names by a relative path go with it, and the policy itself goes last.
Result<std::vector<Copy>> plan_copies(const Policy& policy, const fs::path& target,
                                      Names& left_in_place) {
    const std::string& main = policy.files.front();
    for (const auto& glob : policy.globs_named_relatively) {
        if (*relative_to_policy(policy, glob).begin() == "..")
            return failure("{} reaches outside the policy's directory; name it by an absolute path",
                           glob);
    }
    std::vector<Copy> copies;
    for (auto file = policy.files.rbegin(); *file != main; ++file) {
        if (!contains(policy.files_named_relatively, *file)) {
            left_in_place.push_back(*file);
            continue;
        }
        const fs::path relative = relative_to_policy(policy, *file);
        if (*relative.begin() == "..") {
            return failure(
                "{} lies outside the policy's directory; move it there, or name it by an absolute "
                "path",
                *file);
        }
        copies.push_back({*file, target.parent_path() / relative});
    }
    copies.push_back({main, target});
    return copies;
}

Result<> make_directory(const fs::path& path) {
    std::error_code error;
    if (fs::create_directories(path, error)) fs::permissions(path, fs::perms(0755), error);
    if (error) return failure("cannot make {}: {}", path.string(), error.message());
    return {};
}

Result<> put_in_place(const std::vector<Copy>& copies, const KeptSources& sources) {
    for (const auto& [from, to] : copies) {
        if (auto made = make_directory(to.parent_path()); !made) return made;
        // Users must be able to read it, for `explain`.
        if (auto written = replace_file(to, sources.contents.at(from), 0644); !written)
            return written;
    }
    return {};
}

// The installed policy must include no file that the tested one did not.
Result<> set_strays_aside(const Policy& policy, const std::vector<Copy>& copies,
                          const Invocation& invocation) {
    DiskSources disk;
    for (const auto& glob : policy.globs_named_relatively) {
        const fs::path pattern = copies.back().to.parent_path() / relative_to_policy(policy, glob);
        if (auto made = make_directory(pattern.parent_path()); !made) return made;
        for (const fs::path file : expand_glob(pattern, disk).value_or(Names())) {
            if (contains(policy.files, file.string()) ||
                std::any_of(copies.begin(), copies.end(),
                            [&](const Copy& copy) { return copy.to == file; }))
                continue;
            const fs::path aside = file.parent_path() / ("." + file.filename().string() + ".old");
            std::error_code error;
            fs::rename(file, aside, error);
            if (error) return failure("cannot move {} aside: {}", file.string(), error.message());
            invocation.print("The new policy lacks {}, which is now {}.\n", file.string(),
                             aside.filename().string());
        }
    }
    return {};
}

void warn_of_what_stops_apply(const Site& site, Invocation& invocation) {
    const auto conf = read_slurm_conf(slurm_conf_path());
    const auto nodes = conf.and_then(node_inventory);
    if (!nodes) return;
    Diagnostics found;
    make_fragment(site, *conf, *nodes, this_installation(), found);
    Diagnostics warnings;
    for (const auto& [severity, place, message, help] : found.sorted()) {
        if (severity == Severity::error)
            warnings.warning(place, "apply will refuse: " + message, help);
    }
    invocation.report(warnings);
}

Result<Exit> install(Invocation& invocation) {
    invocation.document.set("installed", false);
    const fs::path target = fs::absolute(invocation.policy_path);
    invocation.policy_path = invocation.value("FILE").value();
    KeptSources sources;
    const auto loaded = invocation.load_policy(sources);
    if (!loaded) return loaded.error();
    const Policy& policy = **loaded;
    const auto cluster = read_cluster_file(invocation, policy.settings.timezone);
    if (!cluster) return cluster.error();
    if (!run_policy_tests(policy, *cluster, invocation)) {
        return invocation.fail(Exit::finding, "a test failed, so nothing was installed");
    }
    Names must_be_trusted{target.parent_path()};
    const auto copies = plan_copies(policy, target, must_be_trusted);
    auto done =
        copies.and_then([&](const auto&) { return check_trusted_by_controller(must_be_trusted); });
    // In this order, a failed write leaves the policy in force with all of its rules.
    if (done) done = put_in_place(*copies, sources);
    if (done) done = set_strays_aside(policy, *copies, invocation);
    if (!done) return tl::make_unexpected(done.error());
    invocation.document.set("installed", true).set("path", target.string());
    invocation.print("Installed {}. A running controller follows its rules within 3 seconds.\n",
                     target.string());
    if (policy.site.uses_database() || !policy.site.partitions.empty()) {
        warn_of_what_stops_apply(policy.site, invocation);
        invocation.print("If you changed qos, accounts or partitions, now run: slurmgate apply\n");
    }
    return Exit::fine;
}

}  // namespace

Command install_command() {
    return {.name = "install",
            .help = "Check and test FILE, then make it the policy in one step",
            .parameters = {{Parameter::Kind::positional, "FILE", "The new policy", "", true},
                           cluster_parameter()},
            .run = install};
}

}  // namespace slurmgate
