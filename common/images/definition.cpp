// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/definition.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "common/base/files.hpp"
#include "common/images/toml.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t max_definition_bytes = 65'536;
// Also stops a cycle of `base_environment`.
constexpr std::size_t max_definition_files = 32;
// Each dot of a key nests a table, and toml++ walks them by recursion.
constexpr std::ptrdiff_t max_definition_dots = 4'096;

// $NAME, ${NAME} and ${NAME:-DEFAULT}.
Result<std::string> expand(std::string_view text, const Environment& environment) {
    constexpr std::string_view name_characters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    std::string expanded;
    for (auto dollar = text.find('$'); dollar != text.npos; dollar = text.find('$')) {
        expanded += text.substr(0, dollar);
        text.remove_prefix(dollar + 1);
        const bool braced = text.starts_with('{');
        const auto end = braced ? text.find('}')
                                : std::min(text.find_first_not_of(name_characters), text.size());
        if (end == text.npos) return failure("a '${{' is not closed");
        const auto reference = braced ? text.substr(1, end - 1) : text.substr(0, end);
        text.remove_prefix(braced ? end + 1 : end);

        const auto fallback = reference.find(":-");
        const std::string name(reference.substr(0, fallback));
        const auto value = environment.get(name);
        if (name.empty()) {
            expanded += '$';
        } else if (fallback != reference.npos && value.value_or("").empty()) {
            expanded += reference.substr(fallback + 2);
        } else if (value) {
            expanded += *value;
        } else {
            return failure("the variable {} is not set", name);
        }
    }
    return expanded.append(text);
}

class DefinitionReader {
  public:
    explicit DefinitionReader(const Environment& environment) : environment_(environment) {}

    // Bases come first, so that the file's own image wins.
    Result<> read(const std::string& name) {
        if (++files_read_ > max_definition_files) {
            return failure(
                "base_environment leads in a circle, or goes over the base limit of {} files",
                max_definition_files);
        }
        const auto path = locate(name);
        const auto text =
            path.and_then([](const auto& file) { return read_file(file, max_definition_bytes); });
        if (!text) return tl::make_unexpected(text.error());
        if (std::count(text->begin(), text->end(), '.') > max_definition_dots)
            return failure("{} goes over the dot limit of {} dots", *path, max_definition_dots);
        const toml::parse_result parsed = toml::parse(*text);
        if (!parsed) {
            return failure("{}:{}: {}", *path, parsed.error().source().begin.line,
                           parsed.error().description());
        }
        const toml::table& table = parsed.table();

        const auto bases = texts(table, "base_environment", *path);
        if (!bases) return tl::make_unexpected(bases.error());
        for (const auto& base : *bases) {
            if (auto merged = read(base); !merged) return merged;
        }
        const auto images = texts(table, "image", *path);
        if (!images) return tl::make_unexpected(images.error());
        if (!images->empty()) definition_.image = images->back();
        return texts(table, "mounts", *path, ":sqsh").map([&](const Names& mounts) {
            for (const auto& mount : split(join(mounts, ","))) {
                if (mount.ends_with(":sqsh"))
                    add_once(definition_.mounted_images, mount.substr(0, mount.find(':')));
            }
        });
    }

    const Definition& definition() const { return definition_; }

  private:
    Result<std::string> locate(const std::string& name) const {
        if (contains(name, '/') || name.ends_with(".toml")) return name;
        Names directories = split(environment_.get("EDF_PATH").value_or(""), ":");
        if (directories.empty()) directories = {environment_.get("HOME").value_or("") + "/.edf"};
        for (const auto& directory : directories) {
            auto path = fmt::format("{}/{}.toml", directory, name);
            if (access(path.c_str(), F_OK) == 0) return path;
        }
        return failure("there is no {}.toml in {}; EDF_PATH says where to look", name,
                       join(directories));
    }

    // A key's string or strings, expanded. Those without `part` are left out.
    Result<Strings> texts(const toml::table& table, std::string_view key, const std::string& path,
                          std::string_view part = {}) const {
        const toml::node* node = table.get(key);
        if (node == nullptr) return Names();
        const toml::array* list = node->as_array();
        Strings values;
        for (std::size_t index = 0; index < (list ? list->size() : 1); ++index) {
            const toml::node& item = list ? (*list)[index] : *node;
            const auto line = item.source().begin.line;
            const auto* text = item.as_string();
            if (text == nullptr)
                return failure("{}:{}: {} must be text in quotes", path, line, key);
            if (text->get().find(part) == std::string::npos) continue;
            const auto value = expand(text->get(), environment_);
            if (!value) return failure("{}:{}: {}", path, line, value.error());
            values.push_back(*value);
        }
        return values;
    }

    const Environment& environment_;
    Definition definition_;
    std::size_t files_read_ = 0;
};

}  // namespace

Result<Definition> read_definition(const std::string& name, const Environment& environment) {
    DefinitionReader reader(environment);
    return reader.read(name).map([&] { return reader.definition(); });
}

}  // namespace slurmgate::benchmark
