// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits>

#include "common/load/names.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"

namespace slurmgate {
namespace {

// Each submission goes through all of them.
constexpr std::size_t max_award_parts = 600;

Result<double> parse_signed_amount(const std::string& text) {
    return yaml::parse_number(text).map_error([&](const auto&) {
        return fmt::format("'{}' is not an amount such as 100000 or -50", text);
    });
}

Result<Portion> parse_portion(const std::string& text) {
    const bool is_share = text.ends_with('%');
    const auto figure = yaml::parse_amount(
        trim(std::string_view(text).substr(0, text.size() - (is_share ? 1 : 0))));
    if (!figure)
        return failure("'{}' is neither a share such as 25% nor an amount such as 500", text);
    return Portion{is_share ? *figure / 100 : *figure, is_share};
}

Result<Portion> parse_overdraft_limit(const std::string& text) {
    if (lower(text) == "unlimited") return Portion{std::numeric_limits<double>::infinity()};
    return parse_portion(text);
}

class FundsReader {
  public:
    FundsReader(Names currencies, const TimeZone& zone, Diagnostics& diagnostics)
        : currencies_(std::move(currencies)), zone_(zone), diagnostics_(diagnostics) {}

    Funds read(const yaml::Node& node, const yaml::Schema& keys) && {
        const auto schema = schemas::with_currencies(keys, currencies_);
        const yaml::Section section(node, schema, diagnostics_);
        for (const auto& currency : currencies_) {
            if (const auto amount = section.get(currency, yaml::parse_amount))
                grants(currency).deposits.push_back({Instant(), *amount});
        }
        for (const auto& item : items_of(section.find("deposits"), diagnostics_))
            read_deposit(item);
        for (const auto& item : items_of(section.find("awards"), diagnostics_)) read_award(item);
        // With nothing named, no cores are granted.
        if (funds_.currencies.empty()) grants(core_hours);
        for (auto& one : funds_.currencies) {
            std::ranges::stable_sort(one.deposits, {}, &Deposit::date);
            std::ranges::stable_sort(one.parts, {}, &AwardPart::until);
            double sum = 0;
            for (const auto& deposit : one.deposits) sum += deposit.amount;
            if (sum < 0 && one.parts.empty())
                diagnostics_.warning(node.place,
                                     "more is withdrawn than deposited, so this holds 0");
        }
        if (const yaml::Node* overdraft = section.find("overdraft")) read_overdraft(*overdraft);
        for (const auto& entry : entries_of(section.find("users"), diagnostics_)) read_share(entry);
        return std::move(funds_);
    }

  private:
    Grants& grants(const std::string& currency) {
        Grants* known = find_named(funds_.currencies, currency);
        return known != nullptr ? *known : funds_.currencies.emplace_back(Grants{currency});
    }

    std::optional<Instant> instant(const yaml::Section& section, std::string_view key) {
        return parsed(section.require(key), diagnostics_,
                      [&](const std::string& text) { return zone_.parse(text); });
    }

    Names named_currencies(const yaml::Section& section, const yaml::Node& node,
                           std::string_view noun) {
        Names named = currencies_;
        std::erase_if(named, [&](const auto& name) { return section.find(name) == nullptr; });
        if (named.empty())
            diagnostics_.error(node.place, fmt::format("{} needs an amount of '{}'", noun,
                                                       join(currencies_, "' or '")));
        return named;
    }

    void read_deposit(const yaml::Node& node) {
        const auto schema = schemas::with_currencies(schemas::deposit, currencies_);
        const yaml::Section section(node, schema, diagnostics_);
        const Names named = named_currencies(section, node, schema.noun);
        const Instant date = instant(section, "date").value_or(Instant());
        const yaml::Node* note = section.find("note");
        for (const auto& currency : named)
            grants(currency).deposits.push_back(
                {date, section.get(currency, parse_signed_amount).value_or(0),
                 note != nullptr ? note->text : ""});
    }

    /// The instants at which the award's parts start, and its end. Empty after an error.
    std::vector<Instant> read_periods(const yaml::Section& section) {
        const auto from = instant(section, "from");
        const auto until = instant(section, "until");
        const auto every = section.choice("every", {"month", "quarter", "year"});
        if (!from || !until) return {};
        const Place& place = section.find("until")->place;
        if (*until <= *from) {
            diagnostics_.error(place, "an award must end after it starts");
            return {};
        }
        if (!every) return {*from, *until};
        const int months = every == "month" ? 1 : every == "quarter" ? 3 : 12;
        std::vector<Instant> edges{*from};
        while (edges.back() < *until && edges.size() <= max_award_parts)
            edges.push_back(zone_.months_after(*from, months * static_cast<int>(edges.size())));
        if (edges.back() <= *until) return edges;
        diagnostics_.error(
            place, fmt::format("the award does not last a whole number of {}s", *every),
            fmt::format("'until' is the first instant after it; the {} would end at {}", *every,
                        zone_.to_text(edges.back())));
        return {};
    }

    void read_award(const yaml::Node& node) {
        const auto schema = schemas::with_currencies(schemas::award, currencies_);
        const yaml::Section section(node, schema, diagnostics_);
        const Names named = named_currencies(section, node, schema.noun);
        const std::vector<Instant> edges = read_periods(section);
        const auto carry_over = section.get("carry_over", parse_portion);
        if (carry_over && section.find("every") == nullptr)
            diagnostics_.error(
                section.find("carry_over")->place,
                "'carry_over' needs 'every', since it passes from one part to the next");
        if (carry_over) check_is_likely(*carry_over, section.find("carry_over")->place);
        if (edges.empty()) return;
        const std::size_t count = edges.size() - 1;
        if ((part_count_ += count) > max_award_parts || edges.back() < instant(section, "until")) {
            diagnostics_.error(
                node.place,
                fmt::format(
                    "with those before, this award is over the limit of {} parts for a budget",
                    max_award_parts));
            return;
        }
        const std::string note = section.text("note").value_or("");
        for (const auto& currency : named) {
            const double each =
                section.get(currency, yaml::parse_amount).value_or(0) / static_cast<double>(count);
            const double carried = carry_over.value_or(Portion()).of(each);
            for (std::size_t at = 0; at < count; ++at)
                grants(currency).parts.push_back({edges[at], edges[at + 1], each,
                                                  at + 1 < count ? carried : 0, part_count_, note});
        }
    }

    void check_is_likely(const Portion& portion, const Place& place) {
        if (!portion.is_share && portion.figure > 0 && portion.figure < 1)
            diagnostics_.warning(
                place, "without a '%', this is an amount and not a share",
                fmt::format("for a share, write {}%", number_text(portion.figure * 100)));
    }

    // A bare amount would mean something else in each currency.
    void check_has_one_meaning(const Portion& portion, const Place& place, std::string_view help) {
        check_is_likely(portion, place);
        if (portion.is_share || portion.figure == 0 || std::isinf(portion.figure) ||
            funds_.currencies.size() == 1)
            return;
        diagnostics_.error(place, "this budget has several currencies, so a bare amount is unclear",
                           std::string(help));
    }

    void read_overdraft(const yaml::Node& node) {
        const yaml::Section section(node, schemas::overdraft, diagnostics_);
        const auto up_to = parsed(section.require("up_to"), diagnostics_, parse_overdraft_limit);
        if (up_to)
            check_has_one_meaning(*up_to, section.find("up_to")->place,
                                  "give a share, such as 30%");
        const yaml::Node* qos = section.find("qos");
        funds_.overdraft = {up_to.value_or(Portion()), lower(section.text("qos").value_or("")),
                            qos != nullptr ? qos->place : node.place};
    }

    void read_share(const yaml::Entry& entry) {
        check_name(entry.name, entry.place, diagnostics_, "@$");
        const Names held = names_of(funds_.currencies);
        if (!entry.value.is_map()) {
            const auto most = parsed(&entry.value, diagnostics_, parse_portion);
            if (!most) return;
            check_has_one_meaning(*most, entry.value.place,
                                  fmt::format("write {{{}: {}}}", held.front(), entry.value.text));
            for (const auto& currency : held)
                funds_.members.push_back({entry.name, currency, *most});
            return;
        }
        const yaml::Schema schema{"a member's share of this budget", held};
        const yaml::Section section(entry.value, schema, diagnostics_);
        for (const auto& currency : held) {
            if (const auto most = section.get(currency, parse_portion))
                funds_.members.push_back({entry.name, currency, *most});
        }
    }

    Names currencies_;
    const TimeZone& zone_;
    Diagnostics& diagnostics_;
    Funds funds_;
    std::size_t part_count_ = 0;
};

}  // namespace

std::optional<Funds> read_bank(const yaml::Node* node, const TimeZone& zone,
                               Diagnostics& diagnostics) {
    if (node == nullptr) return std::nullopt;
    return FundsReader(bank_currencies, zone, diagnostics).read(*node, schemas::bank);
}

std::optional<Funds> read_budget(const yaml::Node* node, const Names& own_currencies,
                                 const TimeZone& zone, Diagnostics& diagnostics) {
    if (node == nullptr) return std::nullopt;
    Names currencies = standard_currencies;
    currencies.insert(currencies.end(), own_currencies.begin(), own_currencies.end());
    return FundsReader(std::move(currencies), zone, diagnostics).read(*node, schemas::budget);
}

}  // namespace slurmgate
