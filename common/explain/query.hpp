// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "common/explain/balances.hpp"
#include "common/explain/explanation.hpp"
#include "common/job/pbs_settings.hpp"
#include "common/ledger/statement.hpp"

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

/// The reply is that of `balance_report`, for the user with that uid.
Json for_balance(const BalanceRequest& request, uid_t user);
/// The reply is that of `settlement_to_json`.
Json for_settlement();
/// The reply is a `UsageReport`.
Json for_usage();
/// The reply is that of `make_statement`, or `pending` while the plugin is still at it.
Json for_statement(const StatementRequest& request);

/// The reply, unless it is an error.
Result<Json> checked(const Json& reply);

// The plugin's side.

/// `text` is what follows the mark, and may come from anyone.
Result<Json> parse(std::string_view text);
/// Whose facts a query is about, if not the asker's.
std::optional<uid_t> subject_of(const Json& query);
/// Nullopt if it asks for something else.
std::optional<StatementRequest> statement_request_in(const Json& query);
/// To any query but those for the status and a statement.
Json reply_to(const Json& query, const Policy& policy, Facts& facts, Secrets secrets,
              const Viewer& viewer);
Json error_reply(std::string_view reason);
/// An error, after which the client asks again.
Json pending_reply(const std::string& reason);

}  // namespace slurmgate::query
