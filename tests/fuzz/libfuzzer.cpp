// SPDX-License-Identifier: GPL-2.0-or-later
// libFuzzer's entry points. A target is the parsers that its corpus names.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "tests/fuzz/parsers.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
    const char* target = std::getenv("SLURMGATE_FUZZ_TARGET");
    const char* corpus = std::getenv("SLURMGATE_FUZZ_CORPUS");
    if (target == nullptr || corpus == nullptr) return 0;
    int number = 0;
    for (const auto& seed : slurmgate::fuzz::seeds_of(target))
        std::ofstream(std::string(corpus) + "/seed-" + std::to_string(++number)) << seed;
    return 0;
}

/// Leaves the parser's name alone.
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned /*seed*/) {
    const auto head = static_cast<std::size_t>(std::find(data, data + size, '\n') - data) + 1;
    if (head > size || head >= room) return size;
    return head + LLVMFuzzerMutate(data + head, size - head, room - head);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    slurmgate::fuzz::feed({reinterpret_cast<const char*>(data), size});
    return 0;
}
}
// NOLINTEND(readability-identifier-naming)
