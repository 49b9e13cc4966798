// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/pbs/resources.hpp"

#include <chrono>
#include <cstddef>
#include <string>
#include <utility>

namespace slurmgate::pbs {
namespace {

constexpr std::size_t max_kinds = 256;
// Slurm keeps most counts in 16 bits.
constexpr Count max_count = 65533;
constexpr auto npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

Result<> read_count(std::string_view key, std::string_view text, Count least, Count& count) {
    const auto number = parse_count(text);
    if (!number || *number < least || *number > max_count) {
        return failure("{} must be a whole number from {} to {}, not '{}'", key, least, max_count,
                       excerpt(text));
    }
    count = *number;
    return {};
}

// PBS counts bytes unless a unit follows.
Result<> read_size(std::string_view text, std::optional<Size>& size) {
    constexpr Count mebibyte = Count{1} << 20U;
    constexpr Count most_bytes = Count{1} << 60U;
    constexpr std::size_t bits_per_step = 10;
    const auto end = text.find_first_not_of(digits);
    std::string unit = end == npos ? "" : lower(text.substr(end));
    if (unit.ends_with('b')) unit.pop_back();
    const auto step = unit.empty() ? 0 : std::string_view(" kmgtp").find(unit);
    const Count number = parse_count(text.substr(0, end)).value_or(0);
    const Count bytes =
        unit.size() > 1 || step == npos ? 0 : product(number, Count{1} << (step * bits_per_step));
    if (bytes == 0 || bytes > most_bytes)
        return failure("mem must be a size such as 512mb or 16gb, not '{}'", excerpt(text));
    size = Size{divide_rounding_up(bytes, mebibyte)};
    return {};
}

Result<> read_member(std::string_view key, std::string_view value, PbsChunk& chunk) {
    if (key == "ncpus") return read_count(key, value, 1, chunk.ncpus);
    if (key == "mpiprocs") return read_count(key, value, 1, chunk.mpiprocs);
    if (key == "ompthreads") return read_count(key, value, 1, chunk.ompthreads);
    if (key == "ngpus") return read_count(key, value, 0, chunk.ngpus);
    if (key == "mem") return read_size(value, chunk.mem);
    return failure(
        "Slurm cannot give a chunk '{}'; a chunk takes ncpus, mpiprocs, ompthreads, ngpus and mem, "
        "and --constraint chooses a kind of node",
        excerpt(key));
}

PbsChunk smallest_chunk() {
    PbsChunk chunk{};
    chunk.count = chunk.ncpus = chunk.mpiprocs = 1;
    chunk.ompthreads = chunk.ngpus = 0;
    return chunk;
}

// `2:ncpus=8:mem=16gb`
Result<PbsChunk> read_chunk(std::string_view text) {
    PbsChunk chunk = smallest_chunk();
    bool is_first = true;
    for (const std::string_view item : split(text, ":")) {
        const auto equals = item.find('=');
        const auto done = std::exchange(is_first, false) && equals == npos
                              ? read_count("the number of chunks", item, 1, chunk.count)
                              : read_member(lower(item.substr(0, equals)),
                                            equals == npos ? "" : item.substr(equals + 1), chunk);
        if (!done) return tl::make_unexpected(done.error());
    }
    return chunk;
}

// Torque's `2:ppn=8:gpus=1`. Like sbatch, it takes any other word for a node's name.
Result<PbsChunk> read_nodes(std::string_view text, Names& hosts) {
    PbsChunk chunk = smallest_chunk();
    for (const auto& item : split(text, ":")) {
        const auto value = item.substr(item.find('=') + 1);
        Result<> done;
        if (lower(item).starts_with("ppn=")) {
            done = read_count("ppn", value, 1, chunk.ncpus);
        } else if (lower(item).starts_with("gpus=")) {
            done = read_count("gpus", value, 0, chunk.ngpus);
        } else if (contains(digits, item.front())) {
            done = read_count("the number of nodes", item, 1, chunk.count);
        } else if (item.find_first_of("=[]/") == npos) {
            hosts.push_back(item);
        } else {
            done = failure("'{}' is not a count, a node's name, ppn= or gpus=", excerpt(item));
        }
        if (!done) return tl::make_unexpected(done.error());
    }
    chunk.mpiprocs = chunk.ncpus;
    return chunk;
}

Result<> read_chunks(const Script& script, Resources& resources) {
    const auto* select = script.find("select");
    const auto* nodes = script.find("nodes");
    if (select != nullptr && nodes != nullptr) return failure("use select= or nodes=, not both");
    if (select == nullptr && nodes == nullptr) {
        // Without either, these describe the job's one chunk.
        for (const char* key : {"ncpus", "mpiprocs", "ompthreads", "ngpus"}) {
            const auto* value = script.find(key);
            if (value == nullptr) continue;
            resources.chunks.resize(1, smallest_chunk());
            if (auto done = read_member(key, *value, resources.chunks.front()); !done) return done;
        }
        return {};
    }
    for (const char* key : {"ncpus", "mpiprocs", "ngpus"}) {
        if (script.find(key) != nullptr)
            return failure("{0} belongs in a chunk, as in select=2:{0}=1", key);
    }
    const Names kinds = split(select != nullptr ? *select : *nodes, "+");
    if (kinds.empty()) return failure("a request takes one or more kinds of chunk, joined by +");
    if (kinds.size() > max_kinds)
        return failure("this is over the chunk limit of {} kinds", max_kinds);
    for (const auto& kind : kinds) {
        const auto chunk = select != nullptr ? read_chunk(kind) : read_nodes(kind, resources.hosts);
        if (!chunk) return tl::make_unexpected(chunk.error());
        resources.chunks.push_back(*chunk);
    }
    if (nodes != nullptr) resources.placement = Placement::scatter;
    return {};
}

// Refuses an unknown resource, as PBS does. sbatch would silently drop a misspelt walltime.
Result<> check_resource_names(const Script& script) {
    static const Names known =
        split(fmt::format("select,nodes,ncpus,mpiprocs,ompthreads,ngpus,mem,place,walltime,{},arch,"
                          "opsys,other,software",
                          resources_left_to_sbatch));
    for (const auto& [name, value] : script.directives) {
        if (name.starts_with('-') || contains(known, name)) continue;
        const auto guess = closest(excerpt(name), known);
        return failure("Slurm has no resource '{}'{}", excerpt(name),
                       guess.empty() ? "" : "; did you mean " + guess + "?");
    }
    return {};
}

Result<> read_place(std::string_view text, Resources& resources) {
    for (const auto& word : split(lower(text), ":")) {
        if (word == "scatter" || word == "vscatter") {
            resources.placement = Placement::scatter;
        } else if (word == "pack") {
            resources.placement = Placement::pack;
        } else if (word == "excl" || word == "exclhost") {
            resources.exclusive = true;
        } else if (word != "free" && word != "shared") {
            return failure("Slurm has no place={}; use free, scatter, pack, shared or excl",
                           excerpt(word));
        }
    }
    return {};
}

}  // namespace

Result<Resources> read_resources(const Script& script) {
    Resources resources;
    auto done =
        check_resource_names(script).and_then([&] { return read_chunks(script, resources); });
    if (const auto* place = script.find("place"); done && place != nullptr)
        done = read_place(*place, resources);
    if (const auto* mem = script.find("mem"); done && mem != nullptr)
        done = read_size(*mem, resources.mem);
    if (!done) return tl::make_unexpected(done.error());
    for (const auto& chunk : resources.chunks) {
        if (chunk.mpiprocs > chunk.ncpus) {
            return failure("a chunk has more ranks than CPUs: mpiprocs={} but ncpus={}",
                           chunk.mpiprocs, chunk.ncpus);
        }
        if (chunk.mem && resources.mem) return failure("give mem in the chunks or alone, not both");
    }
    return resources;
}

Result<Duration> parse_walltime(std::string_view text) {
    const bool is_seconds = text.find_first_not_of(digits) == npos;
    const auto time = parse_slurm_duration((is_seconds ? "0:" : "") + std::string(text));
    if (!time) return failure("walltime must be like 01:30:00, not '{}'", excerpt(text));
    return time->seconds().count() == 0 ? Duration::unlimited() : time->rounded_up_to_minutes();
}

}  // namespace slurmgate::pbs
