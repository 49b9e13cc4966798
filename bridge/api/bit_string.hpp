// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>

namespace slurmgate::bridge {

/// Reads a `bitstr_t`, or null as an empty one. Slurm publishes the layout but no function for it:
/// a magic number, the count of bits, then the bits.
class BitString {
  public:
    explicit BitString(const std::int64_t* words) : words_(words) {}

    std::size_t size() const { return words_ != nullptr ? static_cast<std::size_t>(words_[1]) : 0; }

    bool test(std::size_t bit) const {
        constexpr std::size_t word_bits = 64;
        return bit < size() &&
               ((static_cast<std::uint64_t>(words_[2 + bit / word_bits]) >> (bit % word_bits)) &
                1U) != 0;
    }

  private:
    const std::int64_t* words_;
};

}  // namespace slurmgate::bridge
