// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/expr/expression.hpp"
#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/rule.hpp"
#include "common/policy/tests.hpp"
#include "common/yaml/section.hpp"

// The steps of `load_policy`. Each reports what is wrong and returns what it could make out.
namespace slurmgate {

/// Reads a policy's files and keeps their list.
class PolicyFiles {
  public:
    PolicyFiles(Sources& sources, Diagnostics& diagnostics)
        : sources_(sources), diagnostics_(diagnostics) {}

    /// `path` is relative to the file in which it stands, at `place`.
    std::shared_ptr<const SourceFile> open(const std::string& path, const Place& place);
    /// The paths, for `open`, of the files that `pattern` names.
    Names matching(const std::string& pattern, const Place& place);
    yaml::Usage& usage() { return usage_; }

    const Names& globs_named_relatively() const { return globs_; }
    const Names& paths() const { return paths_; }
    const Names& paths_named_relatively() const { return relative_; }

  private:
    /// False once the policy has named too many files or bytes.
    bool has_room(std::size_t files, std::size_t bytes, const Place& place);
    bool moves_with_policy(const std::string& path, const Place& place) const;

    Sources& sources_;
    Diagnostics& diagnostics_;
    Names paths_;
    Names relative_;
    Names globs_;
    std::size_t files_named_ = 0;
    std::size_t bytes_read_ = 0;
    yaml::Usage usage_;
};

/// Replaces `include` with the contents of its files, and merges the sections of the same name.
/// Returns the files and patterns that gave nothing.
Names merge_includes(yaml::Node& root, PolicyFiles& files, Diagnostics& diagnostics);

Site read_site(const yaml::Section& policy, const TimeZone& zone, Diagnostics& diagnostics);

/// The names under `currencies` that are valid.
Names read_currency_names(const yaml::Node* node, Diagnostics& diagnostics);
/// Null if there are no currencies.
std::shared_ptr<const PriceList> read_prices(const yaml::Node* node,
                                             const std::optional<expr::Expression>& data,
                                             const TimeZone& zone, Diagnostics& diagnostics);
std::optional<Funds> read_bank(const yaml::Node* node, const TimeZone& zone,
                               Diagnostics& diagnostics);
std::optional<Funds> read_budget(const yaml::Node* node, const Names& own_currencies,
                                 const TimeZone& zone, Diagnostics& diagnostics);

void read_schedule(const yaml::Node* node, const TimeZone& zone, Site& site,
                   Diagnostics& diagnostics);

/// `policy` has its site and its rules.
std::vector<PolicyException> read_exceptions(const yaml::Node* node, const Policy& policy,
                                             Diagnostics& diagnostics);

/// Generates the accounts that `separate_fairshare` asks for, in a site that has no errors.
void add_fairshare_trees(Site& site, Diagnostics& diagnostics);
/// Faults between the sections, which no section shows alone.
void cross_check(const Site& site, Diagnostics& diagnostics);

/// The `data` section as one constant table; nullopt after an error.
std::optional<expr::Expression> read_data(const yaml::Node* data, PolicyFiles& files,
                                          const TimeZone& zone, Diagnostics& diagnostics);

Rulebook read_rulebook(const yaml::Section& policy, const std::optional<expr::Expression>& data,
                       const Names& currencies, const TimeZone& zone, Diagnostics& diagnostics);

/// `condition` must have compiled in `scope`. It is about the `subject`, `job` or `run`.
void add_to_summary(const yaml::Node& condition, std::string_view subject, const expr::Scope& scope,
                    ConditionSummary& summary, Diagnostics& diagnostics);
/// The entries of `default`, `set` or `add`, or the keys of `unset`.
std::vector<RuleEdit> read_edits(Action action, const yaml::Node* node, const expr::Scope& scope,
                                 Diagnostics& diagnostics);

std::optional<Arguments> read_benchmark(const yaml::Node* node, Diagnostics& diagnostics);

/// Adds the fields that the match reads to `reads`.
std::optional<Match> read_match(const yaml::Node* node, const expr::Scope& scope, FieldSet& reads,
                                Diagnostics& diagnostics);

/// A list's items, or else the node itself.
std::vector<const yaml::Node*> one_or_many(const yaml::Node* node);

PolicyTests read_tests(const yaml::Node* tests, const Names& currencies, const TimeZone& zone,
                       Diagnostics& diagnostics);

}  // namespace slurmgate
