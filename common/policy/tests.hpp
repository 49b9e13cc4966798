// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/job/fields.hpp"
#include "common/policy/cluster_description.hpp"

namespace slurmgate {

struct ExpectedField {
    const Field* field = nullptr;
    /// Nullopt expects the field to be absent.
    std::optional<expr::Value> value;
};

/// `reject` or `warn` in a test: `true`, `false`, or texts that the messages must contain.
struct ExpectedMessages {
    bool any = false;
    Strings parts;
};

struct PolicyTest {
    std::string name;
    Place place;
    UserDescription user;
    std::string submit;
    /// The text of the batch script, for its `#SBATCH` lines.
    std::string script;
    std::string update;
    std::optional<Instant> now;
    ClusterDescription cluster;

    std::vector<ExpectedField> fields;
    /// The quote, by currency.
    std::map<std::string, double> cost;
    ExpectedMessages refusal;
    std::optional<ExpectedMessages> warnings;
};

struct PolicyTests {
    std::vector<PolicyTest> all;
};

}  // namespace slurmgate
