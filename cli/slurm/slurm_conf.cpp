// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/slurm_conf.hpp"

#include <filesystem>

#include "bridge/api/hostlist.hpp"
#include "bridge/api/slurm.hpp"
#include "common/base/files.hpp"
#include "common/job/gres.hpp"

namespace slurmgate {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_conf_size = std::size_t{64} * 1024 * 1024;
constexpr int max_include_depth = 16;
constexpr std::string_view blanks = " \t\r";

/// Takes one line from `rest`, without comments and with its continuations.
std::string take_line(std::string_view& rest) {
    std::string line;
    for (bool continued = true; continued && !rest.empty();) {
        const auto physical = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(physical.size() + 1, rest.size()));
        auto comment = physical.find('#');
        while (comment != physical.npos && comment > 0 && physical[comment - 1] == '\\') {
            comment = physical.find('#', comment + 1);
        }
        auto content = physical.substr(0, comment);
        content = content.substr(0, content.find_last_not_of(blanks) + 1);
        continued = content.ends_with('\\');
        line += content.substr(0, content.size() - (continued ? 1 : 0));
    }
    return replace_all(trim(line), "\\#", "#");
}

std::string take_value(std::string_view& rest) {
    rest = trim(rest);
    const bool quoted = rest.starts_with('"');
    if (quoted) rest.remove_prefix(1);
    std::string value(rest.substr(0, rest.find_first_of(quoted ? "\"" : blanks)));
    rest.remove_prefix(std::min(value.size() + 1, rest.size()));
    return value;
}

class ConfReader {
  public:
    explicit ConfReader(const std::string& path)
        : directory_(fs::absolute(path).parent_path()),
          generated_(fs::weakly_canonical(directory_ / generated_conf_name)) {}

    Result<> read(const std::string& path, int depth) {
        auto text = read_file(path, max_conf_size);
        if (!text) return tl::make_unexpected(text.error());
        const auto file = std::make_shared<const SourceFile>(SourceFile{path, std::move(*text)});
        for (std::string_view rest = file->text; !rest.empty();) {
            const Place place{file, file->text.size() - rest.size(), rest.find_first_of("=\n")};
            const auto line = take_line(rest);
            const auto word = line.substr(0, line.find_first_of(blanks));
            if (lower(word) != "include") {
                add_entries(line, place);
            } else if (auto done = include(line.substr(word.size()), place, depth); !done) {
                return done;
            }
        }
        return {};
    }

    SlurmConf conf;

  private:
    Result<> include(std::string_view rest, const Place& place, int depth) {
        const auto name = replace_all(take_value(rest), "%c", lower(conf.value("ClusterName")));
        const auto directory = SLURM_VERSION_NUMBER >= SINCE_INCLUDE_BESIDE_SLURM_CONF
                                   ? directory_
                                   : fs::absolute(place.file->path).parent_path();
        const auto path = directory / name;
        std::error_code unresolved;
        if (fs::weakly_canonical(path, unresolved) == generated_) {
            conf.generated_includes.push_back(place);
            return {};
        }
        if (depth == max_include_depth) {
            return failure("{}: files include each other over the include depth limit of {} levels",
                           place.to_text(), depth);
        }
        return read(path.string(), depth + 1);
    }

    /// What is not `Key=value` is left for Slurm to complain of.
    void add_entries(std::string_view rest, const Place& place) {
        static const Names descriptions{"nodename", "partitionname", "nodeset", "downnodes",
                                        "frontendname"};
        bool describing = false;
        for (auto equals = rest.find('='); equals != rest.npos; equals = rest.find('=')) {
            const auto key = lower(trim(rest.substr(0, equals)));
            rest.remove_prefix(equals + 1);
            const auto value = take_value(rest);
            if (describing) {
                conf.entries.back().attributes[key] = value;
                continue;
            }
            conf.entries.push_back({key, value, {}, place, !conf.generated_includes.empty()});
            describing = contains(descriptions, key);
        }
    }

    fs::path directory_;
    fs::path generated_;
};

/// As Slurm works it out.
Count cpus_of(const ConfEntry& node) {
    const auto number = [&](const char* name) {
        return parse_count(node.attribute(name)).value_or(0);
    };
    const auto at_least_one = [&](const char* name) { return std::max<Count>(number(name), 1); };
    const Count cores = at_least_one("corespersocket");
    const Count threads = product(cores, at_least_one("threadspercore"));
    const Count cpus = number("cpus") > 0 ? number("cpus") : number("procs");
    Count sockets = product(at_least_one("boards"), number("socketsperboard"));
    if (sockets == 0) sockets = number("sockets");
    if (sockets == 0 && cpus % threads == 0) sockets = cpus / threads;
    if (sockets == 0) sockets = at_least_one("boards");
    return cpus == sockets || cpus == product(sockets, cores) ? cpus : product(sockets, threads);
}

}  // namespace

std::string ConfEntry::attribute(const std::string& name) const {
    const auto found = attributes.find(name);
    return found == attributes.end() ? std::string() : found->second;
}

std::vector<const ConfEntry*> SlurmConf::all(std::string_view key) const {
    const auto wanted = lower(key);
    std::vector<const ConfEntry*> found;
    for (const auto& entry : entries) {
        if (entry.key == wanted) found.push_back(&entry);
    }
    return found;
}

const ConfEntry* SlurmConf::find(std::string_view key) const {
    const auto found = all(key);
    return found.empty() ? nullptr : found.back();
}

std::string SlurmConf::value(std::string_view key) const {
    const auto* entry = find(key);
    return entry != nullptr ? entry->value : std::string();
}

Result<SlurmConf> read_slurm_conf(const std::string& path) {
    ConfReader reader(path);
    return reader.read(path, 0).map([&] { return std::move(reader.conf); });
}

Result<NodeInventory> node_inventory(const SlurmConf& conf) {
    NodeInventory inventory;
    std::map<std::string, std::string> defaults;
    for (const auto* entry : conf.all("NodeName")) {
        auto node = *entry;
        node.attributes.insert(defaults.begin(), defaults.end());
        if (lower(node.value) == "default") {
            defaults = node.attributes;
            continue;
        }
        const auto names = bridge::expand_hostlist(node.value);
        if (!names) return failure("{}: {}", node.place.to_text(), names.error());
        inventory.names.insert(names->begin(), names->end());
        NodeSettings settings{split(node.attribute("features") + "," + node.attribute("feature")),
                              parse_count(node.attribute("weight")).value_or(1)};
        std::ranges::sort(settings.features);
        for (const auto& name : *names) inventory.settings[name] = settings;
        for (const auto& item : split(lower(node.attribute("gres")))) {
            for (const auto& gres : parse_gres(item).value_or(GresList())) {
                inventory.gres.insert("gres/" + gres.name);
                if (!gres.type.empty())
                    inventory.gres.insert(fmt::format("gres/{}:{}", gres.name, gres.type));
            }
        }
        if (lower(node.attribute("state")) != "future") {
            inventory.cpus += product(names->size(), cpus_of(node));
        }
    }
    for (const auto* set : conf.all("NodeSet")) inventory.names.insert(set->value);
    return inventory;
}

Names nodes_in(const std::string& list, const SlurmConf& conf, const NodeInventory& inventory) {
    Names nodes;
    const auto add_where = [&](auto holds) {
        for (const auto& [name, settings] : inventory.settings) {
            if (holds(settings)) nodes.push_back(name);
        }
    };
    for (const auto& name : bridge::expand_hostlist(list).value_or(Names())) {
        const auto sets = inventory.settings.contains(name) ? std::vector<const ConfEntry*>()
                                                            : conf.all("NodeSet");
        const auto set = std::ranges::find(sets, name, &ConfEntry::value);
        if (lower(name) == "all" ||
            (set != sets.end() && lower((*set)->attribute("nodes")) == "all")) {
            add_where([](const NodeSettings&) { return true; });
        } else if (set == sets.end()) {
            nodes.push_back(name);
        } else {
            const Names listed =
                bridge::expand_hostlist((*set)->attribute("nodes")).value_or(Names());
            nodes.insert(nodes.end(), listed.begin(), listed.end());
            add_where([&](const NodeSettings& one) {
                return contains(one.features, (*set)->attribute("feature"));
            });
        }
    }
    drop_repeated(nodes);
    return nodes;
}

}  // namespace slurmgate
