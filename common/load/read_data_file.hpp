// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/yaml/node.hpp"

namespace slurmgate {

/// The value in a file that `data` names: YAML, JSON, or a list with an item on each line. An item
/// that its writer may have meant otherwise is an error, since a misread deny list denies nobody.
std::optional<yaml::Node> read_data_file(const std::shared_ptr<const SourceFile>& file,
                                         yaml::Usage& usage, Diagnostics& diagnostics);

}  // namespace slurmgate
