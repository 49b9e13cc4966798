// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/base/calendar.hpp"
#include "common/base/diagnostic.hpp"
#include "common/job/pbs_settings.hpp"
#include "common/policy/site.hpp"

namespace slurmgate {

struct PriceList;
struct Rulebook;
struct PolicyTests;
class SiteIndex;

/// `audit` logs what would be done, and changes nothing.
enum class Mode { enforce, audit, off };

struct PolicySettings {
    Mode mode = Mode::enforce;
    Mode updates = Mode::enforce;
    /// The decision log's path, or "".
    std::string log;
    /// Set if batch scripts' `#PBS` lines are read.
    std::optional<PbsSettings> pbs;
    /// Callers whom the policy does not judge.
    Names exempt{"root"};

    bool accept_on_error = false;
    TimeZone timezone;
};

/// A loaded policy. It is never changed, so any number of threads may share it.
struct Policy {
    Site site;
    PolicySettings settings;
    /// The `benchmark` section, as the arguments of the plugstack.conf line.
    std::optional<Arguments> benchmark;
    /// Held by pointer so that users of `site` need not compile the expression language.
    std::shared_ptr<const SiteIndex> index;
    /// Null if it defines no currency.
    std::shared_ptr<const PriceList> prices;
    std::shared_ptr<const Rulebook> rulebook;
    std::shared_ptr<const PolicyTests> tests;
    /// Every file that it was read from, itself first.
    Names files;
    /// Those of them that move with the policy.
    Names files_named_relatively;
    /// The patterns of `include` that move with it.
    Names globs_named_relatively;
    /// The included files and patterns that gave nothing.
    Names empty_includes;
    /// It reads more about the user and the cluster than names, groups and the clock.
    bool needs_cluster_facts = false;
};

}  // namespace slurmgate
