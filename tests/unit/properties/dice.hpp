// SPDX-License-Identifier: GPL-2.0-or-later
// Made-up requests and policies. SLURMGATE_SEED picks other ones, and SLURMGATE_ROUNDS multiplies
// their number.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <random>

#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace slurmgate {

class Property : public testing::Test {
  protected:
    Property() {
        std::cout << "SLURMGATE_SEED=" << seed_ << " for "
                  << testing::UnitTest::GetInstance()->current_test_info()->name() << '\n';
    }

    static Count rounds(Count usual) { return usual * setting("SLURMGATE_ROUNDS"); }

    // Unlike the standard distributions, this is the same in every library.
    std::size_t below(std::size_t end) { return engine_() % end; }
    bool one_in(std::size_t chances) { return below(chances) == 0; }
    std::string one_of(const Names& choices) { return choices[below(choices.size())]; }

    /// Each of `choices` has one chance in `chances`.
    Names some_of(Names choices, std::size_t chances = 2) {
        std::erase_if(choices, [&](const auto&) { return !one_in(chances); });
        return choices;
    }

    /// Replaces each `<<a|b|c>>` with one of its choices.
    std::string fill(std::string text) {
        for (auto start = text.find("<<"); start != text.npos; start = text.find("<<")) {
            const auto end = text.find(">>", start);
            text.replace(start, end + 2 - start,
                         one_of(split(text.substr(start + 2, end - start - 2), "|")));
        }
        return text;
    }

  private:
    static Count setting(const char* variable) {
        const char* text = std::getenv(variable);
        return parse_count(text != nullptr ? text : "1").value();
    }

    Count seed_ = setting("SLURMGATE_SEED");
    std::mt19937_64 engine_{seed_};
};

}  // namespace slurmgate
