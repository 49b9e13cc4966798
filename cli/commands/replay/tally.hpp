// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/commands/replay/judge.hpp"
#include "cli/invocation/command.hpp"

namespace slurmgate {

/// What became of one line.
struct Replayed {
    /// Why the line could not be read.
    std::string fault;
    Count lost = 0;
    /// Empty if the line holds no request of the period.
    std::string user;
    Instant time;
    std::string job_id;
    bool has_arguments = false;
    Names ignored_fields;
    std::optional<Divergence> divergence;
};

/// The sums of a replay. It grows with the rules and the users, never with the requests.
class ReplayTally {
  public:
    explicit ReplayTally(const Policy& policy) : policy_(policy) {}

    void add(const std::string& source, Count line, const Replayed& replayed);
    /// Prints the sums and puts them into the document.
    Result<Exit> report(Invocation& invocation) const;

  private:
    struct Sums {
        /// By `Divergence::Kind`.
        std::array<Count, 3> kinds{};

        Count total() const { return kinds[0] + kinds[1] + kinds[2]; }
        Json to_json() const;
    };
    using SumsByName = std::map<std::string, Sums, std::less<>>;

    static Json report_sums(const std::string& heading, const SumsByName& sums,
                            Invocation& invocation);
    Messages notes() const;

    const Policy& policy_;
    Count requests_ = 0;
    Count malformed_ = 0;
    Count lost_ = 0;
    bool met_arguments_ = false;
    Sums all_;
    SumsByName rules_;
    SumsByName users_;
    std::vector<Json> examples_;
    std::vector<Json> malformed_lines_;
    Names ignored_fields_;
};

}  // namespace slurmgate
