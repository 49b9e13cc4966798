// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/text.hpp"

namespace slurmgate::reporting {

/// One row by RFC 4180. No spreadsheet takes a cell for a formula.
std::string csv_line(Strings cells);

}  // namespace slurmgate::reporting
