// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/replay/tally.hpp"

#include <algorithm>
#include <utility>

#include "cli/output/table.hpp"
#include "common/policy/rule.hpp"

namespace slurmgate {
namespace {

constexpr std::array<const char*, 3> kind_names{"refused", "accepted", "changed"};
constexpr Count examples_per_rule = 3;
constexpr std::size_t most_examples = 100;
constexpr std::size_t most_listed = 20;

std::string text_in(const Json& object, std::string_view key) {
    return printable(object[key].text().value_or(""));
}

std::string place_of(const Json& object) {
    return fmt::format("{}:{}", text_in(object, "file"), object["line"].compact());
}

}  // namespace

Json ReplayTally::Sums::to_json() const {
    Json json = Json::object({{"would_change", total()}});
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) json.set(kind_names[kind], kinds[kind]);
    return json;
}

void ReplayTally::add(const std::string& source, Count line, const Replayed& replayed) {
    const auto located = [&] { return Json::object({{"file", source}, {"line", line}}); };
    lost_ += replayed.lost;
    if (!replayed.fault.empty() && ++malformed_ <= most_listed)
        malformed_lines_.push_back(located().set("reason", replayed.fault));
    if (replayed.user.empty()) return;
    ++requests_;
    met_arguments_ |= replayed.has_arguments;
    for (const auto& name : replayed.ignored_fields) {
        if (ignored_fields_.size() < most_listed) add_once(ignored_fields_, name);
    }
    if (!replayed.divergence) return;
    const Divergence& divergence = *replayed.divergence;
    const auto kind = static_cast<std::size_t>(divergence.kind);
    ++all_.kinds[kind];
    ++users_[replayed.user].kinds[kind];
    bool is_example = false;
    for (const auto& rule : divergence.rules)
        is_example |= ++rules_[rule].kinds[kind] <= examples_per_rule;
    if (!is_example || examples_.size() == most_examples) return;
    examples_.push_back(located()
                            .set("time", replayed.time.time_since_epoch().count())
                            .set("job_id", replayed.job_id.empty() ? Json() : replayed.job_id)
                            .set("user", replayed.user)
                            .set("outcome", kind_names[kind])
                            .set("rules", divergence.rules)
                            .set("detail", divergence.detail));
}

Json ReplayTally::report_sums(const std::string& heading, const SumsByName& sums,
                              Invocation& invocation) {
    std::vector<std::pair<std::string, Sums>> rows(sums.begin(), sums.end());
    std::stable_sort(rows.begin(), rows.end(), [](const auto& left, const auto& right) {
        return left.second.total() > right.second.total();
    });
    constexpr auto right = Table::Align::right;
    Table table({{heading}, {"Refused", right}, {"Accepted", right}, {"Changed", right}});
    Json list = Json::array();
    std::size_t count = 0;
    for (const auto& [name, sum] : rows) {
        list.push(sum.to_json().set("name", name));
        if (++count > most_listed) continue;
        table.add({name, std::to_string(sum.kinds[0]), std::to_string(sum.kinds[1]),
                   std::to_string(sum.kinds[2])});
    }
    if (count > 0) invocation.print("\n{}", table.to_text());
    if (count > most_listed)
        invocation.print("... and {} more, which --json lists\n", count - most_listed);
    return list;
}

Messages ReplayTally::notes() const {
    Messages notes;
    if (lost_ > 0)
        notes.push_back(fmt::format("the controller could not write {}", counted(lost_, "line")));
    if (met_arguments_ && policy_.rulebook->reads.test(field_named("args").index))
        notes.emplace_back("the policy reads job.args, and the log holds only their number");
    for (const char* name : {"benchmark_options", "spank_options"}) {
        if (policy_.rulebook->reads.test(field_named(name).index))
            notes.push_back(
                fmt::format("the policy reads job.{}, and the log lacks its values", name));
    }
    if (policy_.settings.pbs)
        notes.emplace_back("only a log that was written with 'pbs: true' has PBS chunks");
    if (!ignored_fields_.empty())
        notes.push_back("these fields of the log were not replayed: " + join(ignored_fields_));
    return notes;
}

Result<Exit> ReplayTally::report(Invocation& invocation) const {
    Json& document = invocation.document;
    document.set("requests", requests_);
    for (const auto& [key, value] : all_.to_json().members()) document.set(key, value);
    invocation.print("{} of {} would change: {} refused, {} accepted, {} changed.\n", all_.total(),
                     counted(requests_, "request"), all_.kinds[0], all_.kinds[1], all_.kinds[2]);
    document.set("by_rule", report_sums("Rule", rules_, invocation));
    document.set("by_user", report_sums("User", users_, invocation));
    if (!examples_.empty()) invocation.print("\nExamples\n");
    for (const auto& example : examples_) {
        const auto id = text_in(example, "job_id");
        invocation.print("  {}, {}, {}: {}\n", id.empty() ? place_of(example) : "job " + id,
                         text_in(example, "user"), text_in(example, "outcome"),
                         text_in(example, "detail"));
    }
    if (malformed_ > 0) invocation.print("\nSkipped {}\n", counted(malformed_, "malformed line"));
    for (const auto& line : malformed_lines_)
        invocation.print("  {}: {}\n", place_of(line), text_in(line, "reason"));
    for (const auto& note : notes()) invocation.print("Note: {}\n", printable(note));
    document.set("examples", examples_).set("malformed", malformed_);
    document.set("malformed_lines", malformed_lines_).set("lost", lost_).set("notes", notes());
    if (requests_ == 0 && malformed_ > 0) {
        return failure(
            "no line could be read; replay takes a decision log, or the output of "
            "sacct --parsable2 with its header");
    }
    return all_.total() > 0 ? Exit::finding : Exit::fine;
}

}  // namespace slurmgate
