// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/explain/explanation.hpp"
#include "common/job/pbs_settings.hpp"

// What `slurmgate` asks the plugin on a host that has no policy file. A query travels as the script
// of a request, and the reply as the text of its refusal. Each is one line of JSON after the mark.
namespace slurmgate::query {

constexpr std::string_view mark = "#slurmgate-query-1 ";

/// What a client needs of the policy to read a command line.
struct ClientSettings {
    std::optional<PbsSettings> pbs;
    Names plugstack_arguments;
};

/// The plugin answers this itself, with its `status` and its `counts`.
Json for_status();

Json for_settings();
Result<ClientSettings> settings_in(const Json& reply);

Json for_explanation(const std::vector<Job>& components);
Result<Explanation> explanation_in(const Json& reply);

/// The plugin's side. `text` is what follows the mark, and may come from anyone.
Json reply_to(std::string_view text, const Policy& policy, Facts& facts, Secrets secrets);
Json error_reply(std::string_view reason);

}  // namespace slurmgate::query
