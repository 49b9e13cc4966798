// SPDX-License-Identifier: GPL-2.0-or-later
#include <re2/re2.h>

#include "common/base/files.hpp"
#include "common/expr/checker.hpp"

namespace slurmgate::expr {
namespace {

using Text = const std::string&;

// In RE2's instructions: about one for a character, once `{n}` is written out.
constexpr std::size_t max_pattern_size = 50'000;
constexpr std::size_t max_pattern_total = 1'000'000;

template <class Apply>
Expression on_text(const Call& call, Type result, Apply apply) {
    return {std::move(result), {call.first}, [text = call.first, apply](Frame& frame) {
                return Value(apply(text(frame).text()));
            }};
}

template <class Apply>
Expression on_two_texts(const Call& call, Type result, Apply apply) {
    const Expression other = call.operand_as(Kind::text, 1);
    return {
        std::move(result), {call.first, other}, [text = call.first, other, apply](Frame& frame) {
            const Value subject = text(frame);
            const Value argument = other(frame);
            // The worst case of a plain search.
            frame.spend(weight(subject) * weight(argument));
            return Value(apply(subject.text(), argument.text()));
        }};
}

// An operand whose value is read at load. The checker accepts a blank key of `data` as any kind, so
// that case is refused here.
Expression operand_read_early(const Call& call, Kind kind, std::size_t index) {
    Expression operand = call.operand_as(kind, index);
    if (operand.known() != nullptr && operand.known()->kind() != kind)
        throw call.mistake(index, "this has no value", "give it one in 'data'");
    return operand;
}

// Patterns are fixed at load, so that a user's text can never become one.
std::shared_ptr<const RE2> pattern_of(const Call& call) {
    const Expression text = operand_read_early(call, Kind::text, 1);
    if (text.known() == nullptr) {
        throw call.mistake(1,
                           "a pattern must be written in the policy, not worked out from the job");
    }
    std::size_t& total = call.scope.program().pattern_size;
    // The limit was exceeded earlier, and that error is already reported.
    if (total > max_pattern_total) throw Mistake{};
    const std::string& source = text.known()->text();
    auto pattern =
        std::make_shared<const RE2>(source.size() > max_pattern_size ? "" : source, RE2::Quiet);
    const bool is_huge =
        source.size() > max_pattern_size || pattern->error_code() == RE2::ErrorPatternTooLarge;
    const std::size_t size = is_huge
                                 ? max_pattern_total + 1
                                 : static_cast<std::size_t>(std::max(pattern->ProgramSize(), 0));
    total += size;
    if (size > max_pattern_size)
        throw call.mistake(1, fmt::format("this is over the pattern size limit of {} instructions",
                                          max_pattern_size));
    if (total > max_pattern_total)
        throw call.mistake(
            1, fmt::format(
                   "with those before it, this is over the pattern total limit of {} instructions",
                   max_pattern_total));
    if (!pattern->ok()) throw call.mistake(1, "this is not an RE2 pattern: " + pattern->error());
    return pattern;
}

// At worst a search runs every instruction on every byte.
std::size_t search_steps(const RE2& pattern, const Value& subject) {
    constexpr std::size_t instructions_per_step = 16;
    const auto cost = static_cast<std::size_t>(pattern.ProgramSize()) / instructions_per_step;
    return cost * (weight(subject) - 1);
}

template <class Apply>
Expression on_search(const Call& call, Type result, const std::shared_ptr<const RE2>& pattern,
                     Apply apply) {
    return {std::move(result), {call.first}, [text = call.first, pattern, apply](Frame& frame) {
                const Value subject = text(frame);
                frame.spend(search_steps(*pattern, subject));
                return Value(apply(subject.text()));
            }};
}

Expression matches(const Call& call) {
    const auto pattern = pattern_of(call);
    return on_search(call, Kind::boolean, pattern,
                     [pattern](Text text) { return RE2::PartialMatch(text, *pattern); });
}

Expression capture(const Call& call) {
    const auto pattern = pattern_of(call);
    int group = std::min(pattern->NumberOfCapturingGroups(), 1);
    if (call.count() == 3) {
        const Expression number = operand_read_early(call, Kind::number, 2);
        if (number.known() == nullptr || number.known()->amount() < 0 ||
            number.known()->amount() > pattern->NumberOfCapturingGroups()) {
            throw call.mistake(2, fmt::format("expected a group's number, from 0 to {}",
                                              pattern->NumberOfCapturingGroups()));
        }
        group = static_cast<int>(number.known()->amount());
    }
    return on_search(call, Kind::text, pattern, [pattern, group](Text text) {
        std::vector<re2::StringPiece> groups(static_cast<std::size_t>(group) + 1);
        const bool found =
            pattern->Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), group + 1);
        if (!found || groups.back().data() == nullptr) return Value::absent(Kind::text);
        return Value(std::string(groups.back().data(), groups.back().size()));
    });
}

Expression replace(const Call& call) {
    const auto pattern = pattern_of(call);
    const Expression rewrite = operand_read_early(call, Kind::text, 2);
    if (std::string error; rewrite.known() != nullptr &&
                           !pattern->CheckRewriteString(rewrite.known()->text(), &error)) {
        throw call.mistake(2, error);
    }
    return {
        Kind::text, {call.first, rewrite}, [subject = call.first, pattern, rewrite](Frame& frame) {
            const Value whole = subject(frame);
            std::string text = whole.text();
            const Value with = rewrite(frame);
            frame.spend(search_steps(*pattern, whole) + (text.size() + 1) * weight(with));
            // Only the policy's own text may refer to groups.
            RE2::GlobalReplace(
                &text, *pattern,
                rewrite.known() != nullptr ? with.text() : replace_all(with.text(), "\\", "\\\\"));
            return Value(std::move(text));
        }};
}

Expression split_text(const Call& call) {
    const Expression separator = call.operand_as(Kind::text, 1);
    return {Type::list_of(Kind::text),
            {call.first, separator},
            [subject = call.first, separator](Frame& frame) {
                const Value whole = subject(frame);
                const Value between = separator(frame);
                if (between.text().empty())
                    throw EvaluationError("the separator of split is empty");
                frame.spend(whole.text().size() * weight(between));
                Strings pieces;
                for (std::string_view rest = whole.text(); !rest.empty();) {
                    const auto end = std::min(rest.find(between.text()), rest.size());
                    if (end > 0) pieces.emplace_back(rest.substr(0, end));
                    rest.remove_prefix(std::min(end + between.text().size(), rest.size()));
                }
                return Value(pieces);
            }};
}

bool is_under(Text path, Text directory) {
    if (!path.starts_with('/') || !directory.starts_with('/')) return false;
    const std::string inside = normal_path(path, "/");
    const std::string outside = normal_path(directory, "/");
    return outside == "/" || inside == outside || inside.starts_with(outside + "/");
}

Expression holds_part(const Call& call) {
    return on_two_texts(call, Kind::boolean,
                        [](Text text, Text part) { return text.find(part) != std::string::npos; });
}
Expression starts_with(const Call& call) {
    return on_two_texts(call, Kind::boolean,
                        [](Text text, Text part) { return text.starts_with(part); });
}
Expression ends_with(const Call& call) {
    return on_two_texts(call, Kind::boolean,
                        [](Text text, Text part) { return text.ends_with(part); });
}
Expression under(const Call& call) { return on_two_texts(call, Kind::boolean, is_under); }
Expression lower_case(const Call& call) { return on_text(call, Kind::text, lower); }
Expression as_number(const Call& call) {
    return on_text(call, Kind::number, [](Text text) {
        return parse_value(Kind::number, text, {}).value_or(Value::absent(Kind::number));
    });
}

Expression text_size(const Call& call) {
    return on_text(call, Kind::number, [](Text text) { return Count{text.size()}; });
}

}  // namespace

const std::vector<Function>& text_functions() {
    static const std::vector<Function> functions{
        {"contains", Kind::text, 2, 2, "text.contains(part)", holds_part},
        {"starts_with", Kind::text, 2, 2, "text.starts_with(part)", starts_with},
        {"ends_with", Kind::text, 2, 2, "text.ends_with(part)", ends_with},
        {"matches", Kind::text, 2, 2, "text.matches(pattern)", matches},
        {"capture", Kind::text, 2, 3, "text.capture(pattern) or text.capture(pattern, group)",
         capture},
        {"replace", Kind::text, 3, 3, "text.replace(pattern, with)", replace},
        {"split", Kind::text, 2, 2, "text.split(separator)", split_text},
        {"lower", Kind::text, 1, 1, "text.lower()", lower_case},
        {"number", Kind::text, 1, 1, "text.number()", as_number},
        {"size", Kind::text, 1, 1, "text.size()", text_size},
        {"under", Kind::text, 2, 2, "path.under(directory)", under},
    };
    return functions;
}

}  // namespace slurmgate::expr
