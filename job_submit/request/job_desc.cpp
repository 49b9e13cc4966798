// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/request/job_desc.hpp"

#include <cstring>
#include <limits>
#include <span>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "common/benchmark/options.hpp"
#include "common/benchmark/run_variables.hpp"
#include "common/decide/spares.hpp"
#include "common/job/canonical.hpp"
#include "job_submit/request/bindings.hpp"

#include "bridge/api/memory.hpp"
#include "bridge/facts/queue.hpp"
#include "common/job/fields.hpp"

namespace slurmgate {
namespace {

std::span<char*> array_of(char** items, std::uint32_t size) {
    return {items, items == nullptr ? 0 : size};
}

// Looks at no more of a variable than it must, since a job has hundreds.
bool starts_with(const char* variable, std::string_view prefix) {
    return variable != nullptr && *variable == prefix.front() &&
           std::strncmp(variable, prefix.data(), prefix.size()) == 0;
}

// The last `NAME=value` that starts with `prefix`, or null.
char** find_variable(std::span<char*> variables, std::string_view prefix) {
    char** found = nullptr;
    for (auto& variable : variables) {
        if (starts_with(variable, prefix)) found = &variable;
    }
    return found;
}

constexpr std::string_view benchmark_option = "_SLURM_SPANK_OPTION_benchmark_benchmark=";
constexpr std::string_view benchmark_variable = "SLURM_BENCHMARK=";

// The few variables of a job's environment that tell of its options.
std::vector<char*> option_variables(const job_desc_msg_t& request) {
    std::vector<char*> variables;
    for (char* variable : array_of(request.environment, request.env_size)) {
        if (starts_with(variable, "SLURM_") && (starts_with(variable, "SLURM_BENCHMARK") ||
                                                starts_with(variable, "SLURM_GET_USER_ENV=")))
            variables.push_back(variable);
    }
    return variables;
}

std::optional<bool> asks_for_benchmark(const job_desc_msg_t& request, std::span<char*> variables) {
    if (char** found = find_variable(array_of(request.spank_job_env, request.spank_job_env_size),
                                     benchmark_option)) {
        return read_benchmark_switch(*found + benchmark_option.size());
    }
    char** found = find_variable(variables, benchmark_variable);
    return found != nullptr ? read_benchmark_switch(*found + benchmark_variable.size())
                            : std::nullopt;
}

// The benchmark plugin hands on the sum of its flags and variables. The REST interface runs no
// SPANK plugin, so there the variables stand alone.
void read_spank_options(const job_desc_msg_t& request, std::span<char*> variables, Job& job) {
    const auto entries = array_of(request.spank_job_env, request.spank_job_env_size);
    constexpr std::string_view mark = "_SLURM_SPANK_OPTION_";
    for (const char* raw : entries) {
        auto entry = bridge::view_of(raw);
        if (!entry.starts_with(mark)) continue;
        entry.remove_prefix(mark.size());
        const auto name = entry.substr(0, entry.find('='));
        if (name.starts_with("benchmark_benchmark")) continue;
        job.spank_options.push_back(
            option_entry(name, entry.substr(std::min(name.size() + 1, entry.size()))));
    }
    if (entries.empty() && variables.empty()) return;
    for (const auto& option : benchmark::options().subspan(1)) {
        char** found = find_variable(entries, option.spank_name() + "=");
        if (found == nullptr) found = find_variable(variables, option.variable() + "=");
        if (found == nullptr) continue;
        job.benchmark_options.push_back(benchmark_entry(option.name, std::strchr(*found, '=') + 1));
    }
}

// Only the command line tells, in which srun's options end at the command.
bool asks_for_terminal(const job_desc_msg_t& request) {
    const auto command = array_of(request.argv, request.argc);
    const auto line = bridge::view_of(request.submit_line);
    if (command.empty() || !line.substr(0, line.find(' ')).ends_with("srun")) return false;
    const auto end = line.rfind(fmt::format(" {}", bridge::view_of(command.front())));
    const Arguments words = split(line.substr(0, end), " =");
    return contains(words, "--pty") || contains(words, "--pt");
}

Job read_members(const job_desc_msg_t& request, bool interactive) {
    Job job;
    read_bound_fields(request, job);
    // An external job has no script either.
    job.interactive = interactive && !job.external;
    auto variables = option_variables(request);
    job.benchmark = asks_for_benchmark(request, variables);
    read_spank_options(request, variables, job);
    job.pty = job.interactive && asks_for_terminal(request);
    job.get_user_env = find_variable(variables, "SLURM_GET_USER_ENV=") != nullptr;
    const auto words = array_of(request.argv, interactive ? 0 : request.argc);
    for (std::size_t at = 1; at < words.size(); ++at) {
        job.args.emplace_back(words[at] == nullptr ? "" : words[at]);
    }
    return job;
}

void drop_slurms_defaults(const job_desc_msg_t& copy, Job& job) {
    if ((copy.bitflags & JOB_MEM_SET) == 0) job.mem = job.mem_per_cpu = std::nullopt;
    if ((copy.bitflags & JOB_CPUS_SET) == 0 && job.cpus_per_task == 1U) job.cpus_per_task.reset();
    if (!job.cpus_per_task && job.mincpus == 1U) job.mincpus.reset();
    if (bridge::has_implicit_max_nodes(copy.bitflags)) job.max_nodes.reset();
    if (!job.max_nodes && job.min_nodes == 1U) job.min_nodes.reset();
    if (job.tmp == Size{}) job.tmp.reset();
    job.priority.reset();
    if (job.wait_all_nodes == false) job.wait_all_nodes.reset();
    if (job.resv_ports == 0U) job.resv_ports.reset();
    if (job.oom_kill_step == false) job.oom_kill_step.reset();
    if (job.nice == 0) job.nice.reset();
    if (job.wckey.starts_with('*')) job.wckey.clear();
    // Slurm puts here the moment at which the job became eligible.
    if (job.begin <= current_instant()) job.begin.reset();
    if (job.mail_type.empty() && !contains(job.mail_user, '@')) job.mail_user.clear();
}

void write_field(const Binding& binding, const Job& job, Draft& draft) {
    if (!binding.write(job, draft)) {
        throw std::logic_error(
            fmt::format("decide accepted a job whose {} Slurm cannot hold", binding.field));
    }
}

void set_flag(job_desc_msg_t& request, std::uint64_t flag, bool on) {
    request.bitflags = on ? request.bitflags | flag : request.bitflags & ~flag;
}

auto layout(const Job& job) {
    return std::tie(job.min_nodes, job.max_nodes, job.ntasks, job.ntasks_per_node);
}

bool has_same_geometry(const Job& one, const Job& other) {
    return layout(one) == layout(other) && one.min_cores == other.min_cores &&
           cores_for_tasks(one) == cores_for_tasks(other);
}

// Gives both jobs the figures that a client derives, such that those which must be sent differ.
void derive_geometry(Job& before, Job& after, RequestKind kind) {
    const bool moved = layout(before) != layout(after);
    before.min_cores.reset();
    after.min_cores = cores_for_tasks(after);
    // Which of these two the client filled in depends on its release.
    if (moved && kind == RequestKind::submit) {
        before.ntasks = before.min_nodes = std::numeric_limits<Count>::max();
    }
}

// Since 23.11 `-c` is also in tres_per_task, and srun refuses to run if the two disagree.
void rewrite_cpus_in_tres(const Job& job, Draft& draft) {
    constexpr auto field = &job_desc_msg_t::tres_per_task;
    std::string text = draft.numbers.*field == nullptr ? "" : draft.numbers.*field;
    for (const auto& [edited, value] : draft.texts) {
        if (edited == field) text = value;
    }
    Strings entries = split(text);
    if (std::erase_if(entries, [](const auto& entry) { return entry.starts_with("cpu"); }) == 0) {
        return;
    }
    if (job.cpus_per_task)
        entries.insert(entries.begin(), fmt::format("cpu={}", *job.cpus_per_task));
    draft.texts.emplace_back(field, join(entries, ","));
}

void keep_consistent(const Job& before, const Job& after, Draft& draft) {
    auto& request = draft.numbers;
    if (before.ntasks != after.ntasks) set_flag(request, JOB_NTASKS_SET, after.ntasks.has_value());
    if (before.cpus_per_task != after.cpus_per_task) {
        set_flag(request, JOB_CPUS_SET, after.cpus_per_task.has_value());
        rewrite_cpus_in_tres(after, draft);
    }
    if (before.mem != after.mem || before.mem_per_cpu != after.mem_per_cpu) {
        set_flag(request, JOB_MEM_SET, after.mem || after.mem_per_cpu);
    }
    if (before.min_cores != after.min_cores) {
        request.max_cpus = std::max(request.max_cpus, request.min_cpus);
    }
    // A federation would forget a value that is still marked as the default.
    if (before.account != after.account) set_flag(request, USE_DEFAULT_ACCT, after.account.empty());
    if (before.qos != after.qos) set_flag(request, USE_DEFAULT_QOS, after.qos.empty());
    if (before.wckey != after.wckey) set_flag(request, USE_DEFAULT_WCKEY, after.wckey.empty());
    if (before.partitions != after.partitions) {
        set_flag(request, USE_DEFAULT_PART, after.partitions.empty());
    }
#if SLURM_VERSION_NUMBER >= SINCE_JOB_SIZE_LISTS
    if (request.job_size_str != nullptr && before.max_nodes != after.max_nodes) {
        draft.texts.emplace_back(&job_desc_msg_t::job_size_str, "");
    }
#endif
}

Draft draft_changes(const Job& sent, const Job& wanted, const job_desc_msg_t& request) {
    Draft draft{request, {}};
    const auto differing = differing_bindings(sent, wanted);
    draft.texts.reserve(differing.size());
    for (const Binding* binding : differing) write_field(*binding, wanted, draft);
    keep_consistent(sent, wanted, draft);
    return draft;
}

// Out of line, since few requests need its stack.
[[gnu::noinline]] Draft draft_reshaping(const Job& before, const Job& after,
                                        const job_desc_msg_t& request, RequestKind kind) {
    Job sent = before;
    Job wanted = after;
    derive_geometry(sent, wanted, kind);
    return draft_changes(sent, wanted, request);
}

void replace_text(char*& text, const char* value) {
    slurm_xfree(reinterpret_cast<void**>(&text));
    text = slurm_xstrdup(value);
}

// sbatch exports what it asked for, and each srun in the script would ask for that again. Gives
// each outdated `NAME=` with its new value, which is empty if the variable is to go.
std::vector<std::pair<std::string, std::string>> outdated_variables(const Job& before,
                                                                    const Job& after) {
    std::vector<std::pair<std::string, std::string>> variables;
    static const FieldSubset exported([](const Field& field) { return !field.variables.empty(); });
    for (const Field* field : exported.differing(before, after)) {
        const auto count =
            field->type.is(expr::Kind::number) ? field->as_typed(after, {}) : std::nullopt;
        for (const auto& name : field->variables)
            variables.emplace_back(name + "=", count.value_or(""));
    }
    // Newer releases repeat `-c` there.
    if (before.cpus_per_task != after.cpus_per_task)
        variables.emplace_back("SLURM_TRES_PER_TASK=", "");
    return variables;
}

// A batch job's environment is the one way in to the SPANK plugin.
void write_benchmark(bool on, job_desc_msg_t& request) {
    const std::string value = on ? "1" : "off";
    if (char** option = find_variable(array_of(request.spank_job_env, request.spank_job_env_size),
                                      benchmark_option))
        replace_text(*option, (std::string(benchmark_option) + value).c_str());
    set_job_variable(request, "SLURM_BENCHMARK", value);
}

void refresh_environment(const Job& before, const Job& after, job_desc_msg_t& request) {
    for (const auto& [prefix, value] : outdated_variables(before, after)) {
        const auto environment = array_of(request.environment, request.env_size);
        char** found = find_variable(environment, prefix);
        if (found == nullptr) continue;
        replace_text(*found, value.empty() ? nullptr : (prefix + value).c_str());
        if (*found != nullptr) continue;
        std::swap(*found, environment.back());
        --request.env_size;
    }
}

}  // namespace

Job read_job(const job_desc_msg_t& request) {
    const bool is_component = request.het_job_offset != NO_VAL;
    // Only the first component of a batch job has the script, but each has an environment.
    const bool follows_script = is_component && request.het_job_offset > 0 && request.env_size > 0;
    Job job = read_members(request, request.script == nullptr && !follows_script);
    if (is_component) job.het_index = request.het_job_offset;
    make_canonical(job, SLURM_VERSION_NUMBER);
    return job;
}

bool names_visible_field(const job_desc_msg_t& request) {
    job_desc_msg_t blank;
    slurm_init_job_desc_msg(&blank);
    blank.priority = request.priority;
    return std::ranges::any_of(update_bindings(), [&](const Binding& binding) {
        return binding.is_named(request, blank);
    });
}

void read_update(const job_desc_msg_t& request, Job& job) {
    if (request.num_tasks == 0 || request.min_cpus == 0) {
        throw std::invalid_argument("a job needs at least one task and one CPU");
    }
    Job updated = job;
    for (const auto& binding : update_bindings()) binding.read(request, updated);
    updated.hold = job.hold;
    const auto keep_hidden = [&](const char* text, GresList Job::*list) {
        if (text != nullptr && *text != '\0')
            updated.*list = gres_after_update(job.*list, updated.*list);
    };
    keep_hidden(request.tres_per_node, &Job::gres);
    keep_hidden(request.tres_per_job, &Job::tres_per_job);
    keep_hidden(request.tres_per_socket, &Job::tres_per_socket);
    keep_hidden(request.tres_per_task, &Job::tres_per_task);
    complete_update(job, updated, SLURM_VERSION_NUMBER);
    job = std::move(updated);
}

Job read_existing_job(const job_desc_msg_t& copy, const slurm_job_info_t& info) {
    job_desc_msg_t whole = copy;
    for (const auto& binding : bindings()) binding.complete(whole, info);
    std::string indexes = bridge::array_indexes(info);
    whole.array_inx = indexes.data();
    // The scheduler writes its defaults for each GPU there, in a spelling that no request has.
    for (char** text : {&whole.cpus_per_tres, &whole.mem_per_tres}) {
        if (starts_with(*text, "gpu:")) *text = nullptr;
    }
    Job job = read_members(whole, info.batch_flag == 0);
    if (job.array.empty() && info.array_task_id != NO_VAL) {
        job.array = std::to_string(info.array_task_id);
    }
    if (info.het_job_id != 0) job.het_index = info.het_job_offset;
    drop_slurms_defaults(copy, job);
    make_canonical(job, SLURM_VERSION_NUMBER);
    return job;
}

void write_changes(const Job& before, const Job& after, job_desc_msg_t& request, RequestKind kind) {
    if (before == after) return;
    const Draft draft = has_same_geometry(before, after)
                            ? draft_changes(before, after, request)
                            : draft_reshaping(before, after, request, kind);
    request = draft.numbers;
    for (const auto& [field, text] : draft.texts) {
        // In an update null means "as it is", and the empty text clears.
        replace_text(request.*field,
                     text.empty() && kind == RequestKind::submit ? nullptr : text.c_str());
    }
    refresh_environment(before, after, request);
    if (kind == RequestKind::submit && before.benchmark != after.benchmark)
        write_benchmark(after.benchmark.value_or(false), request);
    if (const Count spares = added_spares(after); spares > 0)
        set_job_variable(
            request, benchmark::run_spares_variable,
            fmt::format("{}:{}:{}", after.min_nodes.value_or(spares) - spares,
                        before.ntasks.value_or(0), before.ntasks_per_node.value_or(0)));
}

// The mark is a port, for which an update has no use.
void restate_time_limit(job_desc_msg_t& request, std::uint32_t minutes) {
    request.time_limit = minutes;
    request.other_port = INFINITE16;
}

void forget_restated_time_limit(job_desc_msg_t& request) {
    if (request.other_port != INFINITE16) return;
    request.time_limit = NO_VAL;
    request.other_port = 0;
}

void set_job_variable(job_desc_msg_t& request, std::string_view name, std::string_view value) {
    const std::string prefix = fmt::format("{}=", name);
    char** variable = find_variable(array_of(request.environment, request.env_size), prefix);
    if (variable == nullptr) {
        if (request.environment == nullptr) request.env_size = 0;
        // With room for the null at the end.
        slurm_xrecalloc(reinterpret_cast<void**>(&request.environment), request.env_size + 2,
                        sizeof(char*), true, false, __FILE__, __LINE__, __func__);
        variable = &request.environment[request.env_size++];
        *variable = nullptr;
        request.environment[request.env_size] = nullptr;
    }
    replace_text(*variable, (prefix + std::string(value)).c_str());
}

void add_admin_comment(std::string text, job_desc_msg_t& request) {
    if (const auto before = trim(bridge::view_of(request.admin_comment)); !before.empty())
        text = fmt::format("{} {}", before, text);
    replace_text(request.admin_comment, text.c_str());
}

}  // namespace slurmgate
