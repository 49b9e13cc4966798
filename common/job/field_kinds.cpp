// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/field_kinds.hpp"
#include "common/job/geometry.hpp"

#include <cmath>
#include <limits>
#include <type_traits>

namespace slurmgate {
namespace {

using expr::Kind;
using expr::Value;
using MaybeValue = Field::MaybeValue;

constexpr double largest_count = 2e9;

void convert(const Value& value, Count& count) { count = to_count(value); }
void convert(const Value& value, bool& flag) { flag = value.flag(); }
void convert(const Value& value, Size& size) { size = value.size(); }
void convert(const Value& value, Instant& instant) { instant = value.instant(); }

void convert(const Value& value, std::int64_t& number) {
    number = std::llround(std::clamp(value.amount(), -largest_count, largest_count));
}

// Slurm takes a limit of 0 as unlimited, the opposite of what was meant.
void convert(const Value& value, Duration& duration) {
    if (value.amount() <= 0) throw expr::EvaluationError("a time limit must be above 0");
    duration =
        std::max(value.duration(), Duration(std::chrono::seconds(1))).rounded_up_to_minutes();
}

template <class T>
T unchecked(const Value& value) {
    T result{};
    if constexpr (std::is_same_v<T, Duration>) {
        result = value.duration();
    } else if constexpr (std::is_same_v<T, Count> || std::is_same_v<T, std::int64_t>) {
        using Range = std::numeric_limits<T>;
        const double amount = std::max(value.amount(), static_cast<double>(Range::min()));
        result = amount < static_cast<double>(Range::max()) ? static_cast<T>(amount) : Range::max();
    } else {
        convert(value, result);
    }
    return result;
}

// How an option's value is read, by the type of the member.

Result<> parse(const typed::Value& value, std::string& text) {
    text = value.text;
    return {};
}

Result<> parse(const typed::Value& value, NodeList& nodes) {
    nodes = std::string(value.text);
    return {};
}

Result<> parse(const typed::Value& value, Names& names) {
    names = split(value.text);
    return {};
}

Result<> parse(const typed::Value& value, Licenses& licenses) {
    licenses = Licenses::from_text(value.text);
    return {};
}

// Such an option takes no value.
Result<> parse(const typed::Value& /*value*/, bool& flag) {
    flag = true;
    return {};
}

Result<> parse(const typed::Value& value, GresList& list) {
    return typed::assign(list, typed::read_gres(value.text));
}
Result<> parse(const typed::Value& value, std::optional<bool>& flag) {
    return typed::assign(flag, typed::read_switch(value.text));
}
Result<> parse(const typed::Value& value, std::optional<Count>& count) {
    return typed::assign(count, typed::read_count(value.text, typed::small));
}
Result<> parse(const typed::Value& value, std::optional<std::int64_t>& nice) {
    return typed::assign(nice, typed::read_nice(value.text));
}
Result<> parse(const typed::Value& value, std::optional<Size>& size) {
    return typed::assign(size, typed::read_size(value.text));
}
Result<> parse(const typed::Value& value, std::optional<Duration>& limit) {
    return typed::assign(limit, typed::read_time_limit(value.text));
}
Result<> parse(const typed::Value& value, std::optional<Instant>& instant) {
    return typed::assign(instant, typed::read_instant(value));
}

Names gres_names(const GresList& list) {
    Names names;
    for (const auto& gres : list) names.push_back(to_text(gres));
    return names;
}

// A text, or each text of a list, may hold several items.
Names listed_items(const Value& value) {
    return split(value.kind() == Kind::text ? value.text() : join(value.names(), ","));
}

std::string_view before_count(const std::string& item) {
    return std::string_view(item).substr(0, item.find_first_of(":*"));
}

}  // namespace

Count to_count(const Value& value) {
    if (value.amount() < 0 || value.amount() > largest_count) {
        throw expr::EvaluationError(
            fmt::format("{} is out of range for a count", number_text(value.amount())));
    }
    return static_cast<Count>(std::ceil(value.amount()));
}

Row::Row(std::string name, expr::Type type, std::string_view meaning) {
    field_.key = field_.option = replace_all(name, "_", "-");
    field_.name = std::move(name);
    field_.accepts = type.kind();
    field_.type = std::move(type);
    field_.meaning = meaning;
}

template <class Member>
void Row::owns(Member Job::*member) {
    field_.differs = [member](const Job& one, const Job& other) {
        return one.*member != other.*member;
    };
    field_.copy = [member](const Job& from, Job& to) { to.*member = from.*member; };
    if constexpr (!std::is_same_v<Member, std::optional<Sharing>>) {
        field_.parse = [member](Job& job, const typed::Value& value) {
            return parse(value, job.*member);
        };
    }
    if (!field_.restore) field_.restore = field_.assign;
}

Row::Row(std::string name, std::string Job::*member, std::string_view meaning)
    : Row(std::move(name), Kind::text, meaning) {
    field_.stored = [member](const Job& job) {
        return (job.*member).empty() ? MaybeValue() : Value(job.*member);
    };
    field_.assign = [member](Job& job, const MaybeValue& value) {
        job.*member = value ? value->text() : "";
    };
    owns(member);
}

Row::Row(std::string name, NodeList Job::*member, std::string_view meaning)
    : Row(std::move(name), Kind::text, meaning) {
    field_.stored = [member](const Job& job) {
        return (job.*member).text().empty() ? MaybeValue() : Value((job.*member).text());
    };
    field_.assign = [member](Job& job, const MaybeValue& value) {
        job.*member = value ? value->text() : "";
    };
    owns(member);
}

Row::Row(std::string name, Names Job::*member, std::string_view meaning)
    : Row(std::move(name), expr::Type::list_of(Kind::text), meaning) {
    field_.stored = [member](const Job& job) {
        return (job.*member).empty() ? MaybeValue() : Value(job.*member);
    };
    field_.append = [member](Job& job, const Value& value) {
        for (auto& item : listed_items(value)) {
            Names& list = job.*member;
            const auto same = [&](const std::string& other) {
                return before_count(other) == before_count(item);
            };
            if (std::none_of(list.begin(), list.end(), same)) list.push_back(std::move(item));
        }
    };
    field_.assign = [member, append = field_.append](Job& job, const MaybeValue& value) {
        (job.*member).clear();
        if (value) append(job, *value);
    };
    field_.restore = [member](Job& job, const MaybeValue& value) {
        job.*member = value ? value->names() : Names();
    };
    owns(member);
}

Row::Row(std::string name, GresList Job::*member, std::string_view meaning)
    : Row(std::move(name), expr::Type::list_of(Kind::text), meaning) {
    field_.stored = [member](const Job& job) {
        return (job.*member).empty() ? MaybeValue() : Value(gres_names(job.*member));
    };
    field_.assign = [member](Job& job, const MaybeValue& value) {
        job.*member = value ? or_throw(parse_gres(join(value->names(), ","))) : GresList();
    };
    field_.append = [member](Job& job, const Value& value) {
        for (auto& gres : or_throw(parse_gres(join(value.names(), ",")))) {
            if (find_named(job.*member, gres.name) == nullptr)
                (job.*member).push_back(std::move(gres));
        }
    };
    owns(member);
}

Row::Row(std::string name, Licenses Job::*member, std::string_view meaning)
    : Row(std::move(name), expr::Type::list_of(Kind::text), meaning) {
    field_.stored = [member](const Job& job) {
        return (job.*member).items.empty() ? MaybeValue() : Value((job.*member).items);
    };
    field_.assign = [member](Job& job, const MaybeValue& value) {
        const auto given = Licenses::from_text(value ? join(value->names(), ",") : "");
        if (std::ranges::any_of(given.items, [](const auto& item) { return contains(item, '|'); }))
            throw expr::EvaluationError("Slurm cannot join licences by both '|' and ','");
        job.*member = given.is_choice ? given : Licenses();
        if (!given.is_choice) (job.*member).require(given.items);
    };
    field_.append = [member](Job& job, const Value& value) {
        const std::string more = join(value.names(), ",");
        if (contains(more, '|'))
            throw expr::EvaluationError("a choice of licences can be set, but not added");
        (job.*member).require(split(more));
    };
    field_.restore = [member](Job& job, const MaybeValue& value) {
        (job.*member).items = value ? value->names() : Names();
    };
    field_.spelling = [member](const Job& job) { return (job.*member).to_text(); };
    owns(member);
}

Row::Row(std::string name, bool Job::*member, std::string_view meaning)
    : Row(std::move(name), Kind::boolean, meaning) {
    field_.stored = [member](const Job& job) { return job.*member ? Value(true) : MaybeValue(); };
    field_.assign = [member](Job& job, const MaybeValue& value) {
        job.*member = value && value->flag();
    };
    owns(member);
}

template <class T>
Row::Row(std::string name, std::optional<T> Job::*member, std::string_view meaning)
    : Row(std::move(name), Value(T{}).kind(), meaning) {
    field_.stored = [member](const Job& job) {
        return job.*member ? Value(*(job.*member)) : MaybeValue();
    };
    field_.assign = [member](Job& job, const MaybeValue& value) {
        (job.*member).reset();
        if (value) convert(*value, (job.*member).emplace());
    };
    field_.restore = [member](Job& job, const MaybeValue& value) {
        job.*member = value ? std::optional(unchecked<T>(*value)) : std::nullopt;
    };
    owns(member);
    if constexpr (std::is_same_v<T, Count>) at_most(typed::small);
    if constexpr (std::is_same_v<T, Duration>) at_most(typed::largest_32_bits * 60);
}

template Row::Row(std::string, std::optional<Count> Job::*, std::string_view);
template Row::Row(std::string, std::optional<std::int64_t> Job::*, std::string_view);
template Row::Row(std::string, std::optional<bool> Job::*, std::string_view);
template Row::Row(std::string, std::optional<Size> Job::*, std::string_view);
template Row::Row(std::string, std::optional<Duration> Job::*, std::string_view);
template Row::Row(std::string, std::optional<Instant> Job::*, std::string_view);

Row Row::gpus(std::string name, GresList Job::*member, std::string_view meaning) {
    Row row(std::move(name), Kind::number, meaning);
    row.field_.stored = [member](const Job& job) {
        return find_named(job.*member, "gpu") != nullptr ? Value(gpu_count(job.*member))
                                                         : MaybeValue();
    };
    row.alternatives({"gpus_per_job", "gpus_per_node", "gpus_per_socket", "gpus_per_task"});
    return row.assigned_by(Kind::text, [member](Job& job, const MaybeValue& value) {
        const Gres* old = find_named(job.*member, "gpu");
        const std::string old_type = old != nullptr ? old->type : "";
        std::erase_if(job.*member, [](const Gres& gres) { return gres.is_gpu(); });
        for (const auto& item : value ? split(value->text()) : Names()) {
            Gres gpus = or_throw(parse_gres("gpu:" + item)).at(0);
            // A bare count changes how many, not which.
            if (gpus.type.empty()) gpus.type = old_type;
            (job.*member).push_back(std::move(gpus));
        }
    });
}

Row Row::sharing(std::string name, Sharing way, std::string_view meaning) {
    Row row(std::move(name), Kind::boolean, meaning);
    row.field_.stored = [way](const Job& job) {
        return job.sharing == way ? Value(true) : MaybeValue();
    };
    row.field_.assign = [way](Job& job, const MaybeValue& value) {
        if (value && value->flag()) {
            job.sharing = way;
        } else if ((job.sharing == Sharing::oversubscribe) == (way == Sharing::oversubscribe)) {
            job.sharing.reset();
        }
    };
    row.owns(&Job::sharing);
    return row.updated_by_operators("").alternatives(
        {"exclusive", "exclusive_to_user", "exclusive_to_mcs", "oversubscribe"});
}

Row Row::license_choice(std::string name, std::string_view meaning) {
    Row row(std::move(name), Kind::boolean, meaning);
    row.field_.stored = [](const Job& job) {
        return job.licenses.is_choice ? Value(true) : MaybeValue();
    };
    row.field_.restore = [](Job& job, const MaybeValue& value) {
        job.licenses.is_choice = value && value->flag();
    };
    return row.read_only().shown_by("licenses");
}

Row Row::derived(std::string name, expr::Type type, std::string_view meaning,
                 std::function<Value(const Job&, Facts&)> value) {
    Row row(std::move(name), std::move(type), meaning);
    row.field_.effective = std::move(value);
    return row.read_only();
}

Row& Row::key(std::string key) {
    field_.option = key;
    field_.key = std::move(key);
    return *this;
}

Row& Row::read_only() {
    field_.key.clear();
    field_.assign = nullptr;
    field_.append = nullptr;
    return *this;
}

Row& Row::when_absent(std::string_view words, std::function<Value(const Job&, Facts&)> value) {
    field_.when_absent = words;
    return reads_as(
        [stored = field_.stored, value = std::move(value)](const Job& job, Facts& facts) {
            auto given = stored(job);
            return given ? *std::move(given) : value(job, facts).as_default();
        });
}

Row& Row::reads_as(std::function<Value(const Job&, Facts&)> value) {
    field_.effective = std::move(value);
    return *this;
}

Row& Row::then(std::function<void(Job&)> mend) {
    field_.assign = [assign = field_.assign, mend = std::move(mend)](Job& job,
                                                                     const MaybeValue& value) {
        assign(job, value);
        if (value) mend(job);
    };
    return *this;
}

Row& Row::scaling_tasks() {
    field_.assign = [assign = field_.assign](Job& job, const MaybeValue& value) {
        keeping_tasks_per_node(job, [&] { assign(job, value); });
    };
    return *this;
}

Row& Row::assigned_by(Kind accepts, std::function<void(Job&, const MaybeValue&)> assign) {
    field_.accepts = accepts;
    field_.assign = std::move(assign);
    return *this;
}

Row& Row::appended_by(std::function<void(Job&, const Value&)> append) {
    field_.append = std::move(append);
    return *this;
}

Row& Row::parsed_by(std::function<Result<>(Job&, const typed::Value&)> parse) {
    field_.parse = std::move(parse);
    return *this;
}

Row& Row::at_most(Count largest) {
    if (field_.type.is(Kind::number)) {
        parsed_by([largest, restore = field_.restore](Job& job, const typed::Value& value) {
            return typed::read_count(value.text, largest).map([&](Count count) {
                restore(job, Value(count));
            });
        });
    }
    return fits_if([largest, stored = field_.stored](const Job& job, SlurmRelease /*release*/) {
        const auto value = stored(job);
        return !value || std::isinf(value->amount()) ||
               value->amount() <= static_cast<double>(largest);
    });
}

Row& Row::fits_if(std::function<bool(const Job&, SlurmRelease)> fits) {
    field_.fits = std::move(fits);
    return *this;
}

Row& Row::since(SlurmRelease release) {
    field_.since = release;
    field_.meaning += fmt::format("; Slurm {} and later", release.to_text());
    return *this;
}

Row& Row::updated_by(std::string_view key, UpdateStep step, SlurmRelease since) {
    field_.update.key = key;
    field_.update.step = step;
    field_.update.since = since;
    return *this;
}

Row& Row::updated_by_operators(std::string_view key) {
    field_.update.key = key;
    field_.update.needs_operator = true;
    return *this;
}

Row& Row::in_environment() {
    field_.differs = Field().differs;
    return *this;
}

Row& Row::exported_as(Names variables) {
    field_.variables = std::move(variables);
    return *this;
}

Row& Row::needs_cluster() {
    field_.reads.set(cluster_facts_bit);
    return *this;
}

Row& Row::alternatives(Names names) {
    field_.alternatives = std::move(names);
    return *this;
}

Row& Row::shown_by(std::string_view name) {
    field_.shown_by = name;
    return *this;
}

}  // namespace slurmgate
