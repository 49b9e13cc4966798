// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace slurmgate::benchmark {

/// A set of variables: this process's, or those that a node will give to a job's tasks.
class Environment {
  public:
    virtual ~Environment() = default;
    virtual std::optional<std::string> get(const std::string& name) const = 0;
    virtual void set(const std::string& name, const std::string& value) = 0;
    virtual void unset(const std::string& name) = 0;
};

class ProcessEnvironment final : public Environment {
  public:
    std::optional<std::string> get(const std::string& name) const override {
        const char* value = std::getenv(name.c_str());
        if (value == nullptr) return std::nullopt;
        return value;
    }
    void set(const std::string& name, const std::string& value) override {
        setenv(name.c_str(), value.c_str(), 1);
    }
    void unset(const std::string& name) override { unsetenv(name.c_str()); }
};

}  // namespace slurmgate::benchmark
