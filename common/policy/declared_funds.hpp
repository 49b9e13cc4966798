// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/usage.hpp"
#include "common/policy/site.hpp"

namespace slurmgate {

struct DeclaredFund {
    /// Without a currency.
    Fund fund;
    const Funds* funds = nullptr;
    /// Whose budget or allocation it is; null for a QOS's own bank.
    const Account* owner = nullptr;

    /// As the policy calls it: `budget`, `allocation` or `qos`.
    const char* kind() const {
        if (fund.kind == Fund::Kind::budget) return "budget";
        return owner != nullptr ? "allocation" : "qos";
    }
    const std::string& name() const { return owner != nullptr ? owner->name : fund.name; }

    /// One for each currency, each followed by the members' shares of it.
    std::vector<Fund> parts() const {
        std::vector<Fund> all;
        for (const auto& grants : funds->currencies) {
            all.push_back({fund.kind, fund.name, grants.name});
            for (const auto& share : funds->members) {
                if (share.currency == grants.name)
                    all.push_back({fund.kind, fund.name, grants.name, share.name});
            }
        }
        return all;
    }
};

/// Every bank and budget of a site, in the order of its file.
inline std::vector<DeclaredFund> declared_funds(const Site& site) {
    std::vector<DeclaredFund> all;
    for (const auto& qos : site.qos) {
        if (qos.bank) all.push_back({{Fund::Kind::bank, qos.name}, &*qos.bank});
    }
    for (const auto& account : site.accounts) {
        if (account.budget)
            all.push_back({{Fund::Kind::budget, account.name}, &*account.budget, &account});
        if (const auto& own = account.allocation; own && own->bank)
            all.push_back({{Fund::Kind::bank, own->bank_qos}, &*own->bank, &account});
    }
    return all;
}

}  // namespace slurmgate
