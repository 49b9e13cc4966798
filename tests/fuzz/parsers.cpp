// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/parsers.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "common/base/files.hpp"
#include "tests/fuzz/sites.hpp"

namespace slurmgate::fuzz {
namespace {

namespace fs = std::filesystem;

struct ScratchDirectory {
    ScratchDirectory() { require(mkdtemp(path.data()) != nullptr, "a directory can be made"); }
    ~ScratchDirectory() {
        std::error_code ignored;
        fs::remove_all(path, ignored);
    }

    std::string path = fs::temp_directory_path() / "slurmgate-fuzz-XXXXXX";
};

Strings pieces_of(std::string_view text, std::string_view separator) {
    Strings pieces;
    for (auto end = text.find(separator); end != text.npos; end = text.find(separator)) {
        pieces.emplace_back(text.substr(0, end));
        text.remove_prefix(end + separator.size());
    }
    pieces.emplace_back(text);
    return pieces;
}

std::pair<std::string, std::string> cut_at(char mark, std::string_view text) {
    const auto end = std::min(text.find(mark), text.size());
    return {std::string(text.substr(0, end)),
            std::string(text.substr(std::min(end + 1, text.size())))};
}

}  // namespace

const Parsers& all_parsers() {
    static const Parsers all = [] {
        Parsers parsers;
        for (const auto& group :
             {policy_parsers(), request_parsers(), record_parsers(), value_parsers()})
            parsers.insert(parsers.end(), group.begin(), group.end());
        return parsers;
    }();
    return all;
}

void feed(std::string_view input) {
    const auto [name, text] = cut_at('\n', input);
    // With no terminator and no spare room, so that ASan sees a read past the end.
    const std::vector<char> exact(text.begin(), text.end());
    if (const Parser* parser = find_named(all_parsers(), name))
        parser->check({exact.data(), exact.size()});
}

Names seeds_of(const std::string& target) {
    const std::string text = source_file("tests/fuzz/seeds/" + target + ".txt");
    Names seeds = pieces_of(trim(text), "\n=== ");
    seeds.erase(seeds.begin());
    if (target == "policy") {
        for (const auto& path : example_paths()) seeds.push_back("policy\n" + source_file(path));
    }
    return seeds;
}

void require(bool holds, std::string_view property, std::string_view call) {
    if (!holds) throw std::logic_error(fmt::format("not true: {}\n{}", property, call));
}

void require_equal(std::string_view left, std::string_view right, std::string_view property) {
    if (left != right) require(false, property, fmt::format("{}\n{}", left, right));
}

Files files_in(std::string_view text, const std::string& first) {
    const Strings pieces = pieces_of(text, "\n--- ");
    Files files{{first, pieces.front()}};
    for (std::size_t index = 1; index < pieces.size(); ++index)
        files.insert(cut_at('\n', pieces[index]));
    return files;
}

std::map<std::string, std::string> variables_in(std::string_view text) {
    std::map<std::string, std::string> variables;
    for (const auto& line : split(text, std::string_view("\n\0", 2)))
        variables.insert(cut_at('=', line));
    return variables;
}

std::string on_disk(std::string_view text, const std::string& first) {
    static const ScratchDirectory directory;
    for (const auto& old : fs::directory_iterator(directory.path)) fs::remove(old);
    for (const auto& [name, content] : files_in(replace_all(text, "/", "_"), first))
        std::ofstream(directory.path + "/" + name) << content;
    return directory.path + "/" + first;
}

}  // namespace slurmgate::fuzz
