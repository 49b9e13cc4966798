// SPDX-License-Identifier: GPL-2.0-or-later
// Policies, cluster files and expressions. What loads is also used.
#include "cli/accounting/wanted.hpp"
#include "cli/commands/test/runner.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "common/decide/trace.hpp"
#include "common/load/read_cluster.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/fuzz/sites.hpp"
#include "tests/unit/common/policy_text.hpp"

namespace slurmgate::fuzz {
namespace {

void check_wording(const Diagnostics& diagnostics) {
    for (const auto& diagnostic : diagnostics.sorted()) {
        const auto& file = diagnostic.place.file;
        require(!file || diagnostic.place.offset <= file->text.size(), "a place is in its file");
        require(!diagnostic.message.empty() && diagnostic.render().ends_with('\n'),
                "a diagnostic says something");
        require(!contains(diagnostic.summary(), '\n'), "a summary is one line",
                diagnostic.summary());
    }
}

std::shared_ptr<const Policy> load(const std::string& text, const Files& others = {}) {
    const PolicyText loaded(text, others);
    require((loaded.policy == nullptr) == loaded.diagnostics.has_errors(),
            "a policy loads unless it has an error");
    check_wording(loaded.diagnostics);
    return loaded.policy;
}

std::vector<Decision> judge_stock_jobs(const Policy& policy, Facts& facts) {
    static const std::array jobs{
        submission_of("sbatch job.sh")->components.front(),
        submission_of("sbatch -A lab -p cpu,gpu -t 90 -N2-4 -c2 --mem=1G --gres=gpu:a100:2 -a 1-3 "
                      "-L x:2 -C 'a|b' -J run_7 --comment=data=ocean job.sh one 2")
            ->components.front()};
    static const Update update = update_of("scontrol update TimeLimit=3:00:00", jobs[0]).value();
    Trace trace;
    return {decide(policy, jobs[0], facts), decide(policy, jobs[1], facts, &trace),
            decide(policy, update, facts)};
}

void check_policy(std::string_view text) {
    const Files files = files_in(text, "p.yaml");
    const auto policy = load(files.at("p.yaml"), files);
    if (!policy) return;
    Stand stand(*policy, 0);
    judge_stock_jobs(*policy, stand.facts);
    Invocation silent{.json = true};
    run_policy_tests(*policy, {}, silent);

    Diagnostics diagnostics;
    MembersByAccount members;
    for (const auto& account : policy->site.accounts)
        members[account.name].governed = names_of(account.users);
    check_records(policy->site, wanted_records(policy->site, members, 100, {}, {}), {},
                  diagnostics);
    const auto generated = generate_conf(policy->site, {}, {}, {"/a", "/b"}, diagnostics);
    require(partitions_in(generated.text).size() == policy->site.all_partitions().size(),
            "slurmgate.conf has a line for each partition and no more", generated.text);
    check_wording(diagnostics);
}

void check_cluster(std::string_view text) {
    static const std::array policies{
        load_example(SLURMGATE_SOURCE_DIR "/etc/examples/broker.yaml"),
        load_example(SLURMGATE_SOURCE_DIR "/tests/policies/funds.yaml")};
    Diagnostics diagnostics;
    const auto file = yaml::decode("cluster.yaml", text, diagnostics);
    const auto root = file ? yaml::read(file, diagnostics) : std::nullopt;
    const auto described = root ? read_cluster(*root, {}, diagnostics) : ClusterDescription();
    check_wording(diagnostics);
    if (diagnostics.has_errors()) return;
    const ClusterDescription nothing;
    for (const auto& policy : policies) {
        const OfflineCluster cluster(policy->site, described, nothing, newest_release);
        OfflineFacts facts(cluster, {.name = "ana"}, fixed_now);
        judge_stock_jobs(*policy, facts);
    }
}

// `rules` is YAML in which each @ stands for `text`, inside single quotes.
std::vector<Decision> judge_by(std::string_view rules, std::string_view text) {
    static const auto site = load(
        "version: 1\npartitions: {cpu: {nodes: 'n[1-4]', default: true}, gpu: {nodes: g1}}\n"
        "accounts: {lab: {users: [ana], budget: {core_hours: 900}}}");
    const auto policy =
        load("version: 1\ndata: {n: [1, 2], t: {a: {m: 1G, l: [x]}, b: {d: 2h}}}\nrules: " +
             replace_all(rules, "@", replace_all(text, "'", "''")));
    if (!policy) return {};
    static Stand stand(*site, 0);
    return judge_stock_jobs(*policy, stand.facts);
}

void check_expression(std::string_view text) {
    judge_by("[{name: a, let: {x: '@'}, warn: $(x)}]", text);
}

void check_condition(std::string_view text) {
    const auto decisions =
        judge_by("[{name: a, when: '@', warn: a}, {name: b, when: 'not (@)', warn: b}]", text);
    if (decisions.empty() || decisions.front().refusal) return;
    require(decisions.front().warnings.size() == 1, "either a condition or its negation holds");
}

void check_template(std::string_view text) {
    judge_by("[{name: a, set: {comment: '@'}, warn: '@'}]", text);
}

// `ACTION KEY VALUE`.
void check_edit(std::string_view text) {
    const Arguments words = split(text, " ");
    if (words.size() < 3) return;
    judge_by(fmt::format("[{{name: a, {}: {{{}: '@'}}}}]", words[0], words[1]),
             join({words.begin() + 2, words.end()}, " "));
}

}  // namespace

Parsers policy_parsers() {
    return {{"policy", check_policy},         {"cluster", check_cluster},
            {"expression", check_expression}, {"condition", check_condition},
            {"template", check_template},     {"edit", check_edit}};
}

}  // namespace slurmgate::fuzz
