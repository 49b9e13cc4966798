// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/command_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/benchmark/environment.hpp"

namespace slurmgate::benchmark {
namespace {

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

}  // namespace

Arguments own_command_line() {
    constexpr std::size_t longest_line = 1 << 24;
    Arguments words(1);
    for (const char byte : read_file("/proc/self/cmdline", longest_line).value_or("")) {
        if (byte == '\0') {
            words.emplace_back();
        } else {
            words.back() += byte;
        }
    }
    words.pop_back();
    return words;
}

bool has_slurm_flag(std::string_view flag, std::string_view shortest, std::size_t command_words) {
    Arguments words = own_command_line();
    words.resize(words.size() - std::min(words.size(), command_words));
    return std::ranges::any_of(words, [&](const auto& word) {
        return word.starts_with(shortest) && flag.starts_with(word.substr(0, word.find('=')));
    });
}

void edit_option(Arguments& words, const std::string& letter, const std::string& name,
                 const OptionEdit& edit) {
    Arguments edited{words.front()};
    auto word = words.begin() + 1;
    for (; word != words.end(); ++word) {
        // srun's own options end at a program's name, or at a word that can be no option's value.
        if (!word->starts_with('-') && (!may_take_value(word[-1]) || is_program(*word))) break;
        if ((*word == name || (*word == letter && !letter.empty())) && word + 1 != words.end()) {
            ++word;
            if (const auto value = edit(*word)) edited.insert(edited.end(), {word[-1], *value});
            continue;
        }
        const std::string prefix = word->starts_with("--") ? name + "=" : letter;
        if (prefix.empty() || !word->starts_with(prefix) || *word == letter) {
            edited.push_back(*word);
        } else if (const auto value = edit(word->substr(prefix.size()))) {
            edited.push_back(prefix + *value);
        }
    }
    edited.insert(edited.end(), word, words.end());
    words = std::move(edited);
}

}  // namespace slurmgate::benchmark
