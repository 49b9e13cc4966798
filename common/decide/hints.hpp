// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/decide/evaluation.hpp"

// The ends of refusals' messages, for `Evaluation::way_out`. A QOS or a partition is named only if
// the whole policy accepts the request with it.
namespace slurmgate {

/// "; you may use a, b", for a QOS that the job cannot have.
std::string usable_qos_hint(Evaluation& evaluation);
/// ", or use QOS a or b", after other advice.
std::string other_qos_hint(Evaluation& evaluation);
/// "; use QOS a or b".
std::string only_other_qos_hint(Evaluation& evaluation);
/// For a job that none of its partitions can run.
std::string partition_hint(Evaluation& evaluation);

}  // namespace slurmgate
