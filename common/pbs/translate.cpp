// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/pbs/translate.hpp"

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "common/job/canonical.hpp"
#include "common/job/constraint.hpp"
#include "common/pbs/amounts.hpp"
#include "common/pbs/layout.hpp"

namespace slurmgate::pbs {
namespace {

constexpr std::size_t max_command_line = 65536;

// The words between sbatch's name and the script's arguments.
Arguments typed_words(std::string_view line, const Job& job) {
    const std::string arguments = " " + join(job.args, " ");
    if (!job.args.empty() && line.ends_with(arguments)) line.remove_suffix(arguments.size());
    Arguments words = split(line.substr(0, max_command_line), " ");
    if (!words.empty()) words.erase(words.begin());
    return words;
}

// Slurm's qsub always passes `-o SCRIPT.o%A` and its like, which the user never typed.
bool drop_qsub_defaults(const Arguments& words, Overrides& typed) {
    if (words.empty()) return false;
    const auto name = typed.find("job-name");
    const std::string stem =
        name != typed.end() ? name->second : words.back().substr(words.back().rfind('/') + 1);
    const std::string_view task = typed.contains("array") ? ".%a" : "";
    return std::erase_if(typed, [&](const auto& given) {
               return (given.first == "output" || given.first == "error") &&
                      given.second == fmt::format("{}.{}%A{}", stem, given.first.front(), task);
           }) > 0;
}

template <std::string Job::*member>
Result<> set_text(const std::string& value, Job& job) {
    job.*member = value;
    return {};
}

Result<> set_partitions(const std::string& value, Job& job) {
    job.partitions = split(value.substr(0, value.find('@')));
    return {};
}

Result<> set_nice(const std::string& value, Job& job) {
    std::int32_t nice = 0;
    const char* end = value.data() + value.size();
    const auto read = std::from_chars(value.data() + (value.starts_with('+') ? 1 : 0), end, nice);
    if (read.ec != std::errc() || read.ptr != end)
        return failure("-p must be a whole number, not '{}'", excerpt(value));
    job.nice = nice;
    return {};
}

template <std::optional<Duration> Job::*member>
Result<> set_walltime(const std::string& value, Job& job) {
    return parse_walltime(value).map([&](Duration time) { job.*member = time; });
}

template <std::optional<Duration> Job::*member>
Result<> set_time(const std::string& value, Job& job) {
    return set_walltime<member>(parse_count(value) ? value + ":00" : value, job);
}

Result<> set_directory(const std::string& value, Job& job) {
    if (value.starts_with('/')) job.chdir = value;
    return {};
}

struct DirectiveMapping {
    std::string_view directive;
    std::string_view option;
    Result<> (*set)(const std::string&, Job&);
    /// Set where the sbatch option spells its value differently from the directive.
    Result<> (*set_from_option)(const std::string&, Job&) = nullptr;
};

// Of the rows for one option, the last that applies wins. A name such as `--qos` is what a resource
// has come to mean.
constexpr auto directive_mappings = std::to_array<DirectiveMapping>({
    {"--account", "account", set_text<&Job::account>},
    {"--partition", "partition", set_partitions},
    {"--qos", "qos", set_text<&Job::qos>},
    {"--reservation", "reservation", set_text<&Job::reservation>},
    {"--wckey", "wckey", set_text<&Job::wckey>},
    {"-A", "account", set_text<&Job::account>},
    {"-d", "chdir", set_directory},
    {"-J", "array", set_text<&Job::array>},
    {"-M", "mail-user", set_text<&Job::mail_user>},
    {"-N", "job-name", set_text<&Job::job_name>},
    {"-p", "nice", set_nice},
    {"-q", "partition", set_partitions},
    {"-W depend", "dependency", set_text<&Job::dependency>},
    // Slurm limits no CPU time. A job that keeps one CPU busy uses it up in as much wall time.
    {"cput", "time", set_walltime<&Job::time>, set_time<&Job::time>},
    {"pcput", "time", set_walltime<&Job::time>, set_time<&Job::time>},
    {"max_walltime", "time", set_walltime<&Job::time>, set_time<&Job::time>},
    {"walltime", "time", set_walltime<&Job::time>, set_time<&Job::time>},
    {"min_walltime", "time-min", set_walltime<&Job::time_min>, set_time<&Job::time_min>},
});

class Translation {
  public:
    Translation(const Script& script, const PbsSettings& site, Overrides typed, Overrides in_script,
                SlurmRelease release, Job& job)
        : script_(script),
          site_(site),
          release_(release),
          typed_(std::move(typed)),
          all_(typed_),
          job_(job) {
        all_.merge(in_script);
    }

    Result<std::vector<PbsChunk>> run() {
        if (!script_.error.empty()) return tl::make_unexpected(script_.error);
        if (job_.het_index) {
            return failure(
                "sbatch gives #PBS lines to every component of a heterogeneous job; write them as "
                "#SBATCH lines, or add --ignore-pbs");
        }
        forget_misreadings();
        const auto resources = read_resources(script_, site_).and_then([&](const Resources& read) {
            return apply_mappings(read.job)
                .and_then([&] { return lay_out(read, all_, release_, job_); })
                .map([&] { return read; });
        });
        if (!resources) return failure("#PBS: {}", resources.error());
        set_needs(*resources);
        job_.hold = job_.hold || script_.find("-h") != nullptr;
        restore_memory();
        set_mail();
        set_streams();
        return resources->chunks;
    }

  private:
    // sbatch lets a #PBS line override an #SBATCH line, so the #SBATCH value has to be restored.
    const std::string* in_sbatch_line(std::string_view option) const {
        const auto found = all_.find(option);
        return found == all_.end() || typed_.contains(option) ? nullptr : &found->second;
    }

    // sbatch takes a node's property for its name, and any `..mem=` for the memory of each node.
    void forget_misreadings() {
        if (script_.find("nodes") != nullptr && !typed_.contains("nodelist"))
            job_.nodelist = all_.contains("nodelist") ? all_["nodelist"] : "";
        if (script_.find("file") != nullptr && !all_.contains("tmp")) job_.tmp.reset();
        for (const auto& [name, value] : script_.directives) {
            if (name.starts_with('-') || all_.contains("mem")) continue;
            if (name.ends_with("mem") || value.find("mem=") != std::string::npos) job_.mem.reset();
        }
    }

    void set_needs(const Resources& resources) {
        if (!resources.hosts.empty() && !all_.contains("nodelist"))
            job_.nodelist = join(resources.hosts, ",");
        if (resources.node.tmp && !all_.contains("tmp")) job_.tmp = resources.node.tmp;
        if (!all_.contains("constraint")) {
            for (const auto& feature : resources.node.features)
                job_.constraint = with_constraint(job_.constraint, feature);
        }
        if (resources.job.licenses.empty() || all_.contains("licenses")) return;
        job_.licenses = {};
        for (const auto& [name, count] : resources.job.licenses)
            job_.licenses.items.push_back(fmt::format("{}:{}", name, count));
    }

    const std::string* value_of(std::string_view directive, const JobResources& requested) const {
        if (!directive.starts_with("--"))
            return site_.resources.contains(directive) ? nullptr : script_.find(directive);
        const auto found = requested.options.find(std::string(directive.substr(2)));
        return found != requested.options.end() ? &found->second : nullptr;
    }

    Result<> apply_mappings(const JobResources& requested) {
        for (const auto& one : directive_mappings) {
            const auto* value = value_of(one.directive, requested);
            if (value == nullptr || typed_.contains(one.option)) continue;
            const auto* own = in_sbatch_line(one.option);
            const auto set =
                own != nullptr && one.set_from_option != nullptr ? one.set_from_option : one.set;
            if (auto done = set(own != nullptr ? *own : *value, job_); !done) return done;
        }
        return {};
    }

    void restore_memory() {
        const auto* own = in_sbatch_line("mem");
        if (own == nullptr || job_.mem_per_cpu || job_.mem_per_gpu) return;
        if (const auto size = parse_size(parse_count(*own) ? *own + "M" : *own)) job_.mem = *size;
    }

    void set_mail() {
        const auto* events = script_.find("-m");
        if (events == nullptr) return;
        // sbatch merges the mail types of all sources. Here --mail-type, if given, replaces `-m`.
        Names types = all_.contains("mail-type") ? Names{all_["mail-type"]} : Names();
        if (types.empty()) {
            for (const auto& [letter, type] : {std::pair{'b', "begin"}, std::pair{'e', "end"},
                                               std::pair{'a', "fail"}, std::pair{'n', "none"}}) {
                if (contains(lower(*events), letter)) types.emplace_back(type);
            }
        }
        job_.mail_type = parse_mail_types(join(types, ",")).value_or(Names());
    }

    // `kind` is `o` or `e`.
    std::string stream_path(char kind, std::string_view option, const std::string& sent) const {
        if (typed_.contains(option)) return sent;
        if (const auto* own = in_sbatch_line(option)) return *own;
        const auto* given = script_.find(std::string{'-', kind});
        std::string path = given != nullptr ? *given : "";
        // `host:/path`
        if (const auto colon = path.find(":/"); colon < path.find('/')) path.erase(0, colon + 1);
        if (!path.empty() && !path.ends_with('/')) return path;
        return fmt::format("{}%x.{}{}", path, kind, job_.array.empty() ? "%j" : "%A.%a");
    }

    void set_streams() {
        const auto* given = script_.find("-j");
        const std::string joined = given != nullptr ? lower(*given) : "";
        job_.output = stream_path('o', "output", job_.output);
        job_.error = stream_path('e', "error", job_.error);
        if (joined == "eo" && !all_.contains("output")) job_.output = std::exchange(job_.error, "");
        if ((joined == "oe" || joined == "eo") && !all_.contains("error")) job_.error.clear();
    }

    const Script& script_;
    const PbsSettings& site_;
    SlurmRelease release_;
    /// Options from the command line or a variable, to which sbatch already gave precedence.
    Overrides typed_;
    /// `typed_` and the `#SBATCH` lines.
    Overrides all_;
    Job& job_;
};

}  // namespace

void translate(const SbatchCall& call, const PbsSettings& settings, Job& job) {
    Script script = read_script(call.script);
    const bool has_lines = !script.directives.empty() || !script.error.empty();
    if (!has_lines && call.command_line.find("%A") == std::string_view::npos) return;

    const Arguments words = typed_words(call.command_line, job);
    Overrides typed = find_overrides(words);
    const bool names_error_file = typed.contains("error");
    const bool from_qsub = drop_qsub_defaults(words, typed);
    if (!has_lines) {
        if (from_qsub) job.pbs.emplace();
        return;
    }
    // A missing error file is the only trace that `qsub -j oe` leaves.
    if (from_qsub && !names_error_file) script.directives.push_back({"-j", "oe"});
    add_variables(call.environment, typed);
    Overrides in_script = find_overrides(script.sbatch_words);
    if (typed.contains("ignore-pbs") || in_script.contains("ignore-pbs")) return;

    Job translated = job;
    auto chunks = Translation(script, settings, std::move(typed), std::move(in_script),
                              call.release, translated)
                      .run();
    if (!chunks) {
        job.pbs.emplace().refusal = chunks.error();
        return;
    }
    make_canonical(translated, call.release);
    job = std::move(translated);
    job.pbs.emplace().chunks = std::move(*chunks);
}

}  // namespace slurmgate::pbs
