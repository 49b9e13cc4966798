// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/command_line.hpp"

#include <algorithm>

#include "common/base/files.hpp"

namespace slurmgate::benchmark {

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

}  // namespace slurmgate::benchmark
