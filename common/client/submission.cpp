// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/submission.hpp"

#include "common/base/files.hpp"
#include "common/client/benchmark_options.hpp"
#include "common/client/component.hpp"
#include "common/client/options.hpp"
#include "common/job/geometry.hpp"
#include "common/pbs/translate.hpp"
#include "common/script/pbs_directives.hpp"

namespace slurmgate {
namespace {

// Slurm's MAX_HET_JOB_COMPONENTS.
constexpr std::size_t max_components = 128;

/// The words between two `:`.
struct Section {
    GivenOptions options;
    Arguments command;
};

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Result<Client> client_named(const Arguments& words) {
    const std::string name = words.empty() ? "" : base_name(words.front());
    if (name == "sbatch") return Client::sbatch;
    if (name == "salloc") return Client::salloc;
    if (name == "srun") return Client::srun;
    return failure("a job is submitted with sbatch, salloc or srun, not '{}'", name);
}

Result<std::vector<Section>> read_sections(Client client, SlurmRelease release,
                                           std::span<const std::string> words) {
    std::vector<Section> sections;
    while (sections.size() < max_components) {
        auto options = take_options(client, release, words);
        if (!options) return tl::make_unexpected(options.error());
        // Only srun has a command in each section.
        const bool may_go_on = client == Client::srun || (!words.empty() && words.front() == ":");
        const auto end = may_go_on ? std::find(words.begin(), words.end(), ":") : words.end();
        sections.push_back({std::move(*options), {words.begin(), end}});
        if (end == words.end()) return sections;
        words = {end + 1, words.end()};
    }
    return failure("the job is over the component limit of {} components", max_components);
}

Result<> check_script(std::string_view script) {
    if (trim(script).empty()) return failure("the batch script is empty");
    if (script.starts_with("\xEF\xBB\xBF")) {
        return failure("the batch script starts with a byte order mark, which hides its #! line");
    }
    if (!script.starts_with("#!")) {
        return failure("a batch script must start with #! and an interpreter, such as #!/bin/sh");
    }
    if (contains(script, '\0')) return failure("the batch script contains a NUL character");
    if (script.find("\r\n") != std::string_view::npos) {
        return failure("the batch script has DOS line breaks (\\r\\n); convert it with dos2unix");
    }
    return {};
}

// The words of the `#SBATCH` lines before the first command, for each component.
Result<std::vector<Arguments>> directive_words(std::string_view script, SlurmRelease release) {
    std::vector<Names> components(1);
    for (std::size_t number = 1; !script.empty(); ++number) {
        const auto line = script.substr(0, script.find('\n'));
        script.remove_prefix(std::min(line.size() + 1, script.size()));
        if (!trim(line).empty() && !trim(line).starts_with('#')) break;
        const std::string_view mark = line.starts_with("#SLURM") ? "#SLURM" : "#SBATCH";
        if (!line.starts_with(mark)) continue;
        auto words = split_directive(line.substr(mark.size()), release);
        if (!words) return failure("line {}: {}", number, words.error());
        if (!words->empty() && contains(Names{"hetjob", "packjob"}, lower(words->front()))) {
            if (components.size() == max_components) {
                return failure("line {}: the job is over the component limit of {} components",
                               number, max_components);
            }
            components.emplace_back();
            words->erase(words->begin());
        }
        components.back().insert(components.back().end(), words->begin(), words->end());
    }
    return components;
}

Result<std::vector<GivenOptions>> read_directives(std::string_view script, SlurmRelease release) {
    const auto components =
        check_script(script).and_then([&] { return directive_words(script, release); });
    if (!components) return tl::make_unexpected(components.error());
    std::vector<GivenOptions> directives;
    for (std::span<const std::string> words : *components) {
        auto options = take_options(Client::sbatch, release, words);
        if (!options) return tl::make_unexpected(options.error());
        if (!words.empty()) return failure("'{}' in an #SBATCH line is no option", words.front());
        directives.push_back(std::move(*options));
    }
    return directives;
}

bool uses(const std::vector<Section>& sections, std::string_view option) {
    return std::any_of(sections.begin(), sections.end(), [&](const auto& section) {
        return last_use(section.options, option) != nullptr;
    });
}

Result<std::vector<GivenOptions>> options_in_script(const std::vector<Section>& sections,
                                                    const ClientCall& call, std::string& text,
                                                    Messages& notes) {
    const Arguments& command = sections.back().command;
    if (last_use(sections.front().options, "external") != nullptr) {
        if (!command.empty() || uses(sections, "wrap"))
            return failure("--external takes neither a script nor --wrap");
        return {};
    }
    if (uses(sections, "wrap")) {
        if (!command.empty())
            return failure("--wrap takes no script, but '{}' follows", command.front());
        return {};
    }
    if (command.empty()) {
        notes.emplace_back("sbatch would take its script from standard input, which was not read");
        return {};
    }
    if (!call.read_script) return {};
    const auto script = call.read_script(normal_path(command.front(), call.directory));
    if (!script) {
        notes.push_back(fmt::format("the #SBATCH lines of {} were not read: {}", command.front(),
                                    script.error()));
        return {};
    }
    text = *script;
    return read_directives(text, call.release).map_error([&](const std::string& error) {
        return fmt::format("{}: {}", command.front(), error);
    });
}

std::string default_name(Client client, const std::vector<Section>& sections) {
    if (client == Client::salloc) return uses(sections, "no-shell") ? "no-shell" : "interactive";
    if (uses(sections, "wrap")) return "wrap";
    if (last_use(sections.front().options, "external") != nullptr) return "external";
    for (const auto& section : sections) {
        if (!section.command.empty()) return base_name(section.command.front());
    }
    return "sbatch";
}

void note_what_is_not_followed(const GivenOptions& options, const ClientCall& call,
                               Messages& notes) {
    if (const auto* step = last_use(options, "jobid")) {
        add_once(notes,
                 fmt::format("with {} srun starts a step of an existing job, which no policy "
                             "judges; it is read here as a new job",
                             step->origin()));
    }
    const auto* layout = last_use(options, "distribution");
    if ((layout != nullptr && layout->value.starts_with("arb")) ||
        call.environment.contains("SLURM_HOSTFILE")) {
        add_once(notes, "the tasks that an arbitrary distribution implies were not counted");
    }
}

void follow_foreign_lines(const std::string& script, const GivenOptions& options,
                          const ClientCall& call, Job& job, Messages& notes) {
    if (call.pbs) {
        const auto variable = [&](std::string_view name) {
            const auto found = call.environment.find(std::string(name));
            return found == call.environment.end() ? nullptr : found->second.c_str();
        };
        pbs::translate({script, join(call.words, " "), variable, call.release}, *call.pbs, job);
    }
    if (job.pbs) {
        if (const Names left = pbs::read_script(script).left_to_sbatch(); !left.empty())
            notes.push_back(
                fmt::format("sbatch also translates #PBS {}, which was not read", join(left)));
    } else if (last_use(options, "ignore-pbs") == nullptr &&
               (script.find("\n#BSUB") != std::string::npos ||
                (!call.pbs && script.find("\n#PBS") != std::string::npos))) {
        notes.emplace_back("sbatch also translates #PBS and #BSUB lines, which were not read");
    }
}

}  // namespace

Result<Submission> parse_submission(const ClientCall& call) {
    const auto client = client_named(call.words);
    if (!client) return tl::make_unexpected(client.error());
    const auto sections = read_sections(*client, call.release, std::span(call.words).subspan(1));
    if (!sections) return tl::make_unexpected(sections.error());
    const Arguments& command = sections->back().command;
    if (client == Client::srun && command.empty()) return failure("srun needs a command to run");

    Submission submission;
    Result<std::vector<GivenOptions>> directives;
    std::string script;
    if (client == Client::sbatch)
        directives = options_in_script(*sections, call, script, submission.notes);
    if (!directives) return tl::make_unexpected(directives.error());

    const std::size_t count = std::max(sections->size(), directives->size());
    directives->resize(count);
    auto variables = options_in_environment(*client, call.release, call.environment);
    const auto* unread = call.release < SINCE_SRUN_READS_CPUS_PER_TASK ? "SLURM_CPUS_PER_TASK"
                                                                       : "SRUN_CPUS_PER_TASK";
    std::erase_if(variables, [&](const auto& given) { return given.variable == unread; });
    GivenOptions options{{"job-name", default_name(*client, *sections)}};
    // sbatch first reads all sections as one, so a later one's options also reach the first.
    for (std::size_t index = 1; client == Client::sbatch && index < sections->size(); ++index) {
        const auto& typed = (*sections)[index].options;
        options.insert(options.end(), typed.begin(), typed.end());
    }
    for (std::size_t index = 0; index < count; ++index) {
        std::erase_if(options, [](const auto& given) { return !is_inherited(given.name); });
        // The last section of the command line also serves the script's further components.
        const auto& typed = (*sections)[std::min(index, sections->size() - 1)].options;
        for (const auto& source : {(*directives)[index], variables, typed}) {
            options.insert(options.end(), source.begin(), source.end());
        }
        note_what_is_not_followed(options, call, submission.notes);
        auto job = check_benchmark_options(options, call).and_then([&] {
            return build_component(*client, options, call, submission.notes);
        });
        if (!job) return tl::make_unexpected(job.error());
        if (const auto excess =
                count > 1 ? too_many_listed_nodes(*job, submission.components) : std::nullopt)
            return failure("{}", *excess);
        if (count > 1 && !job->array.empty())
            return failure("a heterogeneous job cannot be an --array");
        if (count > 1) job->het_index = index;
        if (client == Client::sbatch && !command.empty()) {
            std::remove_copy(command.begin() + 1, command.end(), std::back_inserter(job->args),
                             ":");
        }
        if (client == Client::sbatch && index == 0)
            follow_foreign_lines(script, options, call, *job, submission.notes);
        submission.components.push_back(std::move(*job));
    }
    return submission;
}

}  // namespace slurmgate
