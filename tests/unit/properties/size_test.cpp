// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/size.hpp"
#include "common/explain/query.hpp"
#include "common/record/job_json.hpp"
#include "tests/fuzz/sites.hpp"
#include "tests/unit/common/policy_text.hpp"
#include "tests/unit/properties/dice.hpp"

namespace slurmgate {
namespace {

using namespace fuzz;

constexpr const char* mixed_site = R"(version: 1
default_qos: all
qos:
  all: {max_cores_per_job: 40, max_gpus_per_user: {a100: 2, any: 5}, max_mem_per_user: 100G}
partitions:
  main: {nodes: "n[1-4],g[1-2]", default: true, default_time: 1h, default_mem_per_core: 1G, max_mem_per_core: 3G}
accounts:
  lab: {users: [ana], budget: {core_hours: 100}}
rules:
  - {name: large, when: job.nodes > 3 or job.mem_per_node > 20G or job.node_share > 0.9 and job.gpus > 2, reject: too large}
tests:
  - user: ana
    submit: sbatch job.sh
    expect: accept
    cluster:
      select: {unit: <<cpu|core|socket>>, memory: true}
      nodes:
        n[1-4]: {cores: 16, sockets: 2, threads_per_core: 2, memory: 32G, features: [fast]}
        g[1-2]: {cores: 8, sockets: 2, memory: 64G, gres: ["gpu:a100:2", "gpu:mig:2"]}
)";

class Sizes : public Property {
  protected:
    std::shared_ptr<const Policy> site() {
        const PolicyText text(fill(mixed_site));
        if (!text.policy) throw std::logic_error(text.said());
        return text.policy;
    }

    Json value_for(const Field& field, const Names& numbers) {
        if (field.type.is(expr::Kind::boolean)) return true;
        const std::string word =
            one_of({"fast", "n[1-3]", "g1", "gpu:1", "gpu:mig:2", "gpu:0", "block:block", "main"});
        if (field.type.is(expr::Kind::text)) return word;
        if (field.type.is(expr::Kind::list)) return Names{word};
        return std::stod(one_of(numbers));
    }

    const Field& stored_field() {
        const Field* field = nullptr;
        while (field == nullptr || !field->stored)
            field = &job_fields()[below(job_fields().size())];
        return *field;
    }
};

// What is kept of one request must not be taken for another's.
TEST_F(Sizes, DoNotDependOnTheRequestsBefore) {
    for (Count round = 0; round < rounds(6); ++round) {
        const auto policy = site();
        Stand stand(*policy, 0);
        Json described = Json::object();
        for (int change = 0; change < 1500; ++change) {
            if (one_in(25)) described = Json::object();
            const Field& field = stored_field();
            Json changed = *Json::parse(described.compact());
            Names ignored;
            const auto job = job_from_json(
                changed.set(field.name, value_for(field, {"1", "2", "3", "2000"})), ignored);
            if (!job) continue;
            described = changed;
            const JobSize size = size_of(*job, stand.facts);
            const auto large_sizes = [&] {
                std::vector<JobSize> all;
                for_each_large_size(*job, stand.facts, false,
                                    [&](const auto&, const JobSize& one) { all.push_back(one); });
                return all;
            };
            const auto largest = large_sizes();
            const auto kept = std::exchange(stand.facts.known_sizes, nullptr);
            ASSERT_TRUE(size == size_of(*job, stand.facts)) << described.compact();
            ASSERT_TRUE(largest == large_sizes()) << described.compact();
            stand.facts.known_sizes = kept;
        }
    }
}

// Anyone may send the controller a query, with values that Slurm's own request could not hold.
TEST_F(Sizes, OfAnyQueryGetAReply) {
    Count explained = 0;
    for (Count round = 0; round < rounds(6); ++round) {
        const auto policy = site();
        for (int query = 0; query < 150; ++query) {
            Json job = Json::object();
            for (std::size_t count = below(25); count > 0; --count) {
                const Field& field = stored_field();
                job.set(field.name,
                        value_for(field, {"0", "0", "1", "3", "-1", "0.5", "4294967296", "1e30"}));
            }
            const Json component = Json::object({{"job", job}});
            const Json asked = Json::object(
                {{"ask", "explanation"}, {"components", std::vector{component, component}}});
            Stand stand(*policy, 0);
            const Json reply = query::reply_to(asked, *policy, stand.facts, {}, {});
            ASSERT_NE(reply["error"].is_null(), reply["text"].is_null()) << job.compact();
            explained += reply["text"].is_null() ? 0 : 1;
        }
    }
    EXPECT_GT(explained, 100U);
}

}  // namespace
}  // namespace slurmgate
