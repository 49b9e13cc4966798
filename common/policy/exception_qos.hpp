// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <set>
#include <tuple>

#include "common/base/json.hpp"

namespace slurmgate {

/// The QOS that `apply` has given to people for exceptions. The database does not tell them from
/// those that an admin gave.
struct ExceptionQos {
    /// By user, account and QOS.
    std::set<std::tuple<std::string, std::string, std::string>> all;

    Json to_json() const {
        Json list = Json::array();
        for (const auto& [user, account, qos] : all)
            list.push(Json::object({{"user", user}, {"account", account}, {"qos", qos}}));
        return Json::object({{"format", 1}, {"grants", list}});
    }

    static ExceptionQos from_json(const Json& json) {
        ExceptionQos granted;
        for (const auto& item : json["grants"].items())
            granted.all.emplace(item["user"].text().value_or(""),
                                item["account"].text().value_or(""),
                                item["qos"].text().value_or(""));
        return granted;
    }
};

}  // namespace slurmgate
