// SPDX-License-Identifier: GPL-2.0-or-later
// A plugin's file is read and never loaded, which would run its code.
#include <link.h>

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "cli/commands/doctor/checks.hpp"
#include "cli/slurm/installation.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/trusted_files.hpp"
#include "common/base/files.hpp"

namespace slurmgate::doctor {
namespace {

constexpr std::size_t max_plugin_size = std::size_t{512} * 1024 * 1024;

/// Throws `out_of_range` past the end.
template <class Record>
Record record_at(std::string_view bytes, std::size_t offset) {
    if (bytes.substr(offset).size() < sizeof(Record)) throw std::out_of_range("a cut-off record");
    Record record;
    std::memcpy(&record, bytes.data() + offset, sizeof record);
    return record;
}

/// Slurm's version number, which every plugin exports as `plugin_version`.
std::optional<std::uint32_t> plugin_version_in(std::string_view bytes) try {
    if (!bytes.starts_with(ELFMAG)) return std::nullopt;
    const auto header = record_at<ElfW(Ehdr)>(bytes, 0);
    const auto section = [&](std::size_t index) {
        return record_at<ElfW(Shdr)>(bytes, header.e_shoff + index * header.e_shentsize);
    };
    for (std::size_t index = 0; index < header.e_shnum; ++index) {
        const auto table = section(index);
        if (table.sh_type != SHT_DYNSYM) continue;
        const auto names = bytes.substr(section(table.sh_link).sh_offset);
        for (std::size_t at = 0; at < table.sh_size; at += sizeof(ElfW(Sym))) {
            const auto symbol = record_at<ElfW(Sym)>(bytes, table.sh_offset + at);
            const auto name = names.substr(symbol.st_name);
            if (name.substr(0, name.find('\0')) != "plugin_version") continue;
            const auto home = section(symbol.st_shndx);
            return record_at<std::uint32_t>(bytes, symbol.st_value - home.sh_addr + home.sh_offset);
        }
    }
    return std::nullopt;
} catch (const std::out_of_range&) {
    return std::nullopt;
}

}  // namespace

bool check_plugin_file(const Setup& setup, const std::string& path, std::string_view topic,
                       Report& report) {
    const std::filesystem::path file(path);
    const auto bytes =
        Installation{.plugin_dir = file.parent_path()}.check_plugin(file.filename()).and_then([&] {
            return read_file(path, max_plugin_size);
        });
    if (!bytes) {
        report.problem(topic, bytes.error(), "install slurmgate where every user can read it");
        return false;
    }
    if (const auto trusted = check_trusted_by_controller({path}); !trusted) {
        report.problem(topic, trusted.error(),
                       "Slurm's daemons run this file, so let only root change it");
        return false;
    }
    const auto version = plugin_version_in(*bytes);
    if (!version) {
        report.problem(topic, path + " is no Slurm plugin", "install slurmgate again");
        return false;
    }
    const auto release = fmt::format("{}.{:02}.", *version >> 16U, (*version >> 8U) & 0xffU);
    const auto built_for = release + std::to_string(*version & 0xffU);
    const auto running = setup.controller ? setup.setting("SLURM_VERSION") : built_for_slurm();
    // Only a SPANK plugin may be of another maintenance release. A build may append a suffix to
    // Slurm's version.
    const bool is_spank = file.filename() != Installation::job_submit_plugin;
    if (is_spank ? running.starts_with(release)
                 : running.substr(0, running.find_first_not_of("0123456789.")) == built_for)
        return true;
    report.problem(
        topic,
        fmt::format("{} was built for Slurm {}, and Slurm {} refuses it", path, built_for, running),
        "build slurmgate against this Slurm, and install it again");
    return false;
}

}  // namespace slurmgate::doctor
