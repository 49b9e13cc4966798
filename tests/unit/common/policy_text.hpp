// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>

#include "common/load/load.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// A policy loaded from text, as the file `p.yaml` beside any others given.
struct PolicyText : Sources {
    explicit PolicyText(const std::string& text, std::map<std::string, std::string> others = {})
        : files(std::move(others)) {
        files["p.yaml"] = text;
        policy = load_policy("p.yaml", *this, diagnostics);
    }

    Result<std::string> read(const std::string& path) override {
        if (!files.contains(path)) return failure("cannot read {}", path);
        return files[path];
    }

    Result<Names> list(const std::string& directory) override {
        Names names;
        for (const auto& [path, text] : files) {
            if (path.starts_with(directory)) names.push_back(path.substr(directory.size()));
        }
        return names;
    }

    /// Every diagnostic's summary, a line each.
    std::string said() const {
        Strings lines;
        for (const auto& diagnostic : diagnostics.sorted()) lines.push_back(diagnostic.summary());
        return join(lines, "\n");
    }

    std::map<std::string, std::string> files;
    Diagnostics diagnostics;
    std::shared_ptr<const Policy> policy;
};

}  // namespace slurmgate
