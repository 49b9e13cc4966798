// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

// Whether new results differ from earlier ones by more than their noise.
namespace slurmgate::reporting {

/// Fewer runs say too little about their noise.
constexpr std::size_t least_baseline_runs = 3;

/// Student's t-test on two samples. It takes logarithms where it can, since noise grows with a
/// result.
class ShiftTest {
  public:
    /// Both must have a value.
    ShiftTest(std::vector<double> baseline, std::vector<double> current);

    /// Whether noise alone would shift the mean so far up, or down, at most with that chance.
    bool is_significant(bool upwards, double chance) const;
    /// The runs that each side would need for that, if the shift and the noise stayed as they are.
    /// Nullopt if no practical number would do.
    std::optional<std::size_t> runs_needed(bool upwards, double chance) const;

  private:
    bool is_significant_with(std::size_t least_runs, bool upwards, double chance) const;

    std::size_t baseline_runs_ = 0;
    std::size_t current_runs_;
    double shift_ = 0;
    /// Of one run.
    double variance_ = 0;
};

}  // namespace slurmgate::reporting
