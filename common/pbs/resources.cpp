// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/pbs/resources.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "common/job/option_values.hpp"
#include "common/pbs/amounts.hpp"

namespace slurmgate::pbs {
namespace {

constexpr std::size_t max_kinds = 256;

/// One of the terms that `+` joins.
struct Term {
    Count count = 1;
    ChunkResources requested;
};

// The resources that are read by their names, and not by `add_resource`.
const Names& structural_names() {
    static const Names names = split(fmt::format(
        "select,nodes,procs,place,naccesspolicy,walltime,min_walltime,max_walltime,cput,pcput,{}",
        resources_left_to_sbatch));
    return names;
}

// As PBS does. sbatch would silently drop a misspelt walltime.
Result<> refuse_unknown(std::string_view words, const std::string& name, const Names& known) {
    const auto guess = closest(excerpt(name), known);
    return failure("{} '{}'; {}", words, excerpt(name),
                   guess.empty() ? "an administrator can map or ignore it under settings.pbs"
                                 : "did you mean " + guess + "?");
}

class ResourceReader {
  public:
    ResourceReader(const Script& script, const PbsSettings& site) : script_(script), site_(site) {}

    Result<Resources> read() {
        using Step = Result<> (ResourceReader::*)();
        for (const Step step : {&ResourceReader::read_job_wide, &ResourceReader::read_terms,
                                &ResourceReader::read_place, &ResourceReader::share_out_counts,
                                &ResourceReader::make_chunks, &ResourceReader::choose_node_kind,
                                &ResourceReader::place_on_hosts}) {
            if (const auto done = (this->*step)(); !done) return tl::make_unexpected(done.error());
        }
        return std::move(resources_);
    }

  private:
    // Null also if the site gives the name a meaning of its own.
    const std::string* find(std::string_view name) const {
        return site_.resources.contains(name) ? nullptr : script_.find(name);
    }

    Result<> read_job_wide() {
        for (const auto& one : script_.directives) {
            const Directive resource = one.name == "-P" ? Directive{"project", one.value} : one;
            if (resource.name.starts_with('-')) continue;
            const auto known = add_resource(resource, site_, whole_, resources_.job);
            if (!known) return tl::make_unexpected(known.error());
            if (*known || contains(structural_names(), resource.name)) continue;
            Names names = known_resources(site_);
            names.insert(names.end(), structural_names().begin(), structural_names().end());
            return refuse_unknown("Slurm has no resource", resource.name, names);
        }
        return {};
    }

    Result<> read_member(const Directive& member, Term& term) {
        return add_resource(member, site_, term.requested, resources_.job)
            .and_then([&](bool known) {
                return known ? Result<>()
                             : refuse_unknown("Slurm cannot give a chunk", member.name,
                                              known_resources(site_));
            });
    }

    // `2:ncpus=8:mem=16gb`
    Result<> read_select_item(const std::string& item, bool is_first, Term& term) {
        if (is_first && !contains(item, '='))
            return typed::assign(term.count, parse_amount("the number of chunks", item, 1));
        return read_member(to_directive(item), term);
    }

    // `2:ppn=8:gpus=1:fast`. Only the first word can be a count or a node's name.
    Result<> read_nodes_item(const std::string& item, bool is_first, Term& term) {
        static const Names gpu_modes =
            split("default,shared,exclusive,exclusive_thread,exclusive_process,reseterr");
        Directive member = to_directive(item);
        if (member.name == "ppn")
            return typed::assign(term.requested.mpiprocs, parse_amount("ppn", member.value, 1));
        if (member.name == "cpp") member.name = "ncpus";
        if (contains(item, '=')) return read_member(member, term);
        if (!site_.resources.contains(member.name)) {
            if (is_first && item.front() >= '0' && item.front() <= '9')
                return typed::assign(term.count, parse_amount("the number of nodes", item, 1));
            if (is_first) return read_member({"host", item}, term);
            if (contains(gpu_modes, member.name)) return {};
        }
        return add_property(item, site_, term.requested, resources_.job);
    }

    Result<> read_terms() {
        const auto* select = find("select");
        const auto* nodes = find("nodes");
        if (select != nullptr && nodes != nullptr)
            return failure("use select= or nodes=, not both");
        if (select == nullptr && nodes == nullptr) return read_lone_term();
        if (find("procs") != nullptr)
            return failure("use procs= or {}=, not both", select != nullptr ? "select" : "nodes");
        const Names kinds = split(select != nullptr ? *select : *nodes, "+");
        if (kinds.empty())
            return failure("a request takes one or more kinds of chunk, joined by +");
        if (kinds.size() > max_kinds)
            return failure("this is over the chunk limit of {} kinds", max_kinds);
        for (const auto& kind : kinds) {
            Term& term = terms_.emplace_back();
            bool is_first = true;
            for (const auto& item : split(kind, ":")) {
                auto done = select != nullptr ? read_select_item(item, is_first, term)
                                              : read_nodes_item(item, is_first, term);
                if (!done) return done;
                is_first = false;
            }
            // In `nodes=`, the CPUs are those of each process.
            if (ChunkResources& own = term.requested;
                nodes != nullptr && (own.ncpus || own.mpiprocs))
                own.ncpus = own.ncpus.value_or(1) * own.mpiprocs.value_or(1);
        }
        if (nodes != nullptr) resources_.placement = Placement::scatter;
        return {};
    }

    Result<> read_lone_term() {
        if (const auto* procs = find("procs"))
            return typed::assign(terms_.emplace_back().count, parse_amount("procs", *procs, 1));
        if (whole_.ncpus || whole_.mpiprocs || whole_.ompthreads || whole_.ngpus || whole_.pmem ||
            whole_.pvmem)
            terms_.emplace_back();
        return {};
    }

    Result<> read_place() {
        const auto* access = find("naccesspolicy");
        resources_.exclusive =
            script_.find("-n") != nullptr || (access != nullptr && lower(*access) == "singlejob");
        if (access != nullptr && !contains(Names{"singlejob", "shared"}, lower(*access)))
            return failure("Slurm has no naccesspolicy={}; use singlejob or shared",
                           excerpt(*access));
        const auto* place = find("place");
        for (const auto& word : split(place != nullptr ? lower(*place) : "", ":")) {
            if (word == "scatter" || word == "vscatter") {
                resources_.placement = Placement::scatter;
            } else if (word == "pack") {
                resources_.placement = Placement::pack;
            } else if (word == "excl" || word == "exclhost") {
                resources_.exclusive = true;
            } else if (word != "free" && word != "shared") {
                return failure("Slurm has no place={}; use free, scatter, pack, shared or excl",
                               excerpt(word));
            }
        }
        return {};
    }

    Count chunk_count() const {
        Count sum = 0;
        for (const Term& term : terms_) sum += term.count;
        return sum;
    }

    // A count outside the chunks is the job's total.
    Result<> share_out_counts() {
        for (const auto& [key, member] : {std::pair{"ncpus", &ChunkResources::ncpus},
                                          std::pair{"mpiprocs", &ChunkResources::mpiprocs},
                                          std::pair{"ngpus", &ChunkResources::ngpus}}) {
            const auto total = whole_.*member;
            if (!total) continue;
            if (find("select") != nullptr)
                return failure("{0} belongs in a chunk, as in select=2:{0}=1", key);
            // Sites differ on whether Torque's `gpus` is for the job or for each node.
            if (member == &ChunkResources::ngpus && find("gpus") != nullptr && chunk_count() > 1)
                return failure("say how many GPUs each node needs, as in nodes=2:gpus=1");
            const Count each = *total / chunk_count();
            for (Term& term : terms_) {
                auto& own = term.requested.*member;
                if (*total % chunk_count() != 0 || own.value_or(each) != each) {
                    return failure("{}={} is for the whole job, and does not match its {}", key,
                                   *total, counted(chunk_count(), "chunk"));
                }
                own = each;
            }
        }
        return {};
    }

    // Slurm reserves physical memory only, so virtual memory counts where the script names no
    // other.
    std::optional<Size> memory_of(const ChunkResources& own, const PbsChunk& chunk,
                                  Count all_cpus) const {
        for (const auto& [total, per_process] :
             {std::pair{&ChunkResources::mem, &ChunkResources::pmem},
              std::pair{&ChunkResources::vmem, &ChunkResources::pvmem}}) {
            if (own.*total) return own.*total;
            if (const auto size = whole_.*total) {
                // Unequal chunks must come out with the same memory per CPU.
                return Size{terms_.size() == 1
                                ? divide_rounding_up(size->mebibytes, chunk.count)
                                : divide_rounding_up(size->mebibytes, all_cpus) * chunk.ncpus};
            }
            if (const auto size = own.*per_process ? own.*per_process : whole_.*per_process)
                return std::min(Size{size->mebibytes * chunk.mpiprocs}, largest_size);
        }
        return std::nullopt;
    }

    Result<> make_chunks() {
        if (terms_.empty()) resources_.mem = whole_.mem ? whole_.mem : whole_.vmem;
        Count all_cpus = 0;
        for (const auto& [count, own] : terms_) all_cpus += count * own.ncpus.value_or(1);
        for (const auto& [count, own] : terms_) {
            PbsChunk chunk{count, own.ncpus.value_or(1), own.mpiprocs.value_or(1),
                           own.ompthreads.value_or(whole_.ompthreads.value_or(0)),
                           own.ngpus.value_or(0)};
            if (chunk.mpiprocs > chunk.ncpus) {
                return failure("a chunk has more ranks than CPUs: mpiprocs={} but ncpus={}",
                               chunk.mpiprocs, chunk.ncpus);
            }
            if (own.mem && whole_.mem) return failure("give mem in the chunks or alone, not both");
            chunk.mem = memory_of(own, chunk, all_cpus);
            resources_.chunks.push_back(chunk);
        }
        return {};
    }

    Result<> choose_node_kind() {
        NodeKind& node = resources_.node = whole_.node;
        if (terms_.empty()) return {};
        const NodeKind& first = terms_.front().requested.node;
        if (std::ranges::any_of(terms_,
                                [&](const Term& term) { return term.requested.node != first; }))
            return failure(
                "Slurm cannot give the chunks of one job different kinds of node; give them the "
                "same properties, or submit a heterogeneous job with #SBATCH hetjob");
        for (const auto& feature : first.features) add_once(node.features, feature);
        if (!first.gpu_type.empty()) node.gpu_type = first.gpu_type;
        node.tmp = std::max(node.tmp, first.tmp);
        for (const auto& [name, count] : first.gres) node.gres[name] = count;
        // Slurm counts generic resources by the node.
        if (!node.gres.empty() && resources_.placement == Placement::free)
            resources_.placement = Placement::scatter;
        if (resources_.placement == Placement::pack) {
            for (const auto& [name, count] : first.gres) node.gres[name] = count * chunk_count();
        }
        return {};
    }

    Result<> place_on_hosts() {
        Names& hosts = resources_.hosts;
        if (!whole_.host.empty()) hosts.push_back(whole_.host);
        Count placed = 0;
        for (const auto& [count, own] : terms_) {
            if (own.host.empty()) continue;
            add_once(hosts, own.host);
            placed += count;
        }
        if (placed == 0) return {};
        const bool on_one_host = hosts.size() == 1 && placed == chunk_count();
        if (!on_one_host && hosts.size() != placed)
            return failure("name one host for all chunks, or another host for each");
        resources_.placement = on_one_host ? Placement::pack : Placement::scatter;
        return {};
    }

    const Script& script_;
    const PbsSettings& site_;
    /// What stands outside the chunks.
    ChunkResources whole_;
    std::vector<Term> terms_;
    Resources resources_;
};

}  // namespace

Result<Resources> read_resources(const Script& script, const PbsSettings& site) {
    return ResourceReader(script, site).read();
}

}  // namespace slurmgate::pbs
