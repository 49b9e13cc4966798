// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/state_directory.hpp"

#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/files.hpp"
#include "common/base/state_files.hpp"

namespace slurmgate {
namespace {

uid_t owner_of_directory(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 ? status.st_uid : geteuid();
}

}  // namespace

StateDirectory::AsOwner::AsOwner(const StateDirectory& directory)
    : before_(static_cast<uid_t>(setfsuid(owner_of_directory(directory.path_)))) {}

StateDirectory::AsOwner::~AsOwner() { setfsuid(before_); }

StateDirectory::StateDirectory(const SlurmConf& conf)
    : path_(conf.find("StateSaveLocation") != nullptr ? conf.value("StateSaveLocation")
                                                      : "/var/spool") {}

bool StateDirectory::is_reachable() const {
    struct stat status {};
    return stat(path_.c_str(), &status) == 0 && (geteuid() == 0 || geteuid() == status.st_uid);
}

bool StateDirectory::has(const char* name) const {
    const AsOwner owner(*this);
    struct stat status {};
    return is_reachable() && (stat(file(name).c_str(), &status) == 0 || errno != ENOENT);
}

Result<std::string> StateDirectory::read(const char* name, std::size_t max_bytes) const {
    const AsOwner owner(*this);
    return read_file(file(name), max_bytes);
}

Result<> StateDirectory::write(const char* name, std::string_view content) const {
    const AsOwner owner(*this);
    return replace_file(file(name), content, S_IRUSR | S_IWUSR);
}

Result<std::optional<Totals>> StateDirectory::totals() const {
    if (!has(state_files::totals)) return std::nullopt;
    auto read = this->read(state_files::totals, Totals::max_bytes).and_then(Totals::parse);
    if (!read) return failure("{} is of no use: {}", file(state_files::totals), read.error());
    return std::move(*read);
}

}  // namespace slurmgate
