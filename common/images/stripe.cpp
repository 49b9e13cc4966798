// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/stripe.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/shell.hpp"
#include "common/images/lock.hpp"

namespace slurmgate::benchmark {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Outcome = StripeResult::Outcome;

constexpr long lustre_magic = 0x0BD00BD0;
constexpr std::chrono::milliseconds lock_retry{250};
// A copy that ends just within the timeout still gets its result checked.
constexpr std::chrono::seconds time_to_reread{10};
constexpr const char* not_on_lustre = "skipped: not on Lustre";

bool is_on_lustre(const std::string& path, const PluginConfig& config) {
    for (const auto& directory : config.lustre_directories) {
        std::error_code error;
        const std::string prefix = fs::canonical(directory, error) / "";
        if (!error && path.starts_with(prefix)) return true;
    }
    struct statfs file_system {};
    return statfs(path.c_str(), &file_system) == 0 && file_system.f_type == lustre_magic;
}

// One regular file on Lustre. Its lock, and a note of why it still has too few stripes, lie beside
// it, where every job that uses it can find them.
class Restripe {
  public:
    Restripe(std::string path, const struct stat& status, const StripeParams& params)
        : path_(std::move(path)),
          status_(status),
          params_(params),
          lock_(beside("lock")),
          lfs_{params.plugin_config.lfs, Clock::now() + params.timeout,
               [this] {
                   lock_.renew();
                   return !params_.is_stopping();
               },
               [this](const Arguments& command) {
                   params_.trace(StripeParams::commands, "running " + shell_line(command));
               }} {}

    StripeResult run() {
        if (auto result = examine()) return *result;
        if (params_.dry_run) return end(Outcome::planned, "would restripe " + change());
        if (const auto locked = await_lock(); !locked) return give_up(locked.error());
        trace_decision("holding the lock " + beside("lock"));
        // Whoever held the lock before has probably done the work.
        if (auto result = examine()) return *result;
        return migrate();
    }

  private:
    // The result, unless the file needs migrating.
    std::optional<StripeResult> examine() {
        if (is_noted(failed_in_this_run())) {
            return end(Outcome::failed,
                       "not tried again, as striping it failed earlier in this job");
        }
        const auto layout = lfs_.layout(path_, status_.st_size);
        if (!layout) {
            // A quick failure is cheap to repeat, and not worth a note.
            return is_late() ? give_up(layout.error()) : end(Outcome::failed, layout.error());
        }
        if (!*layout) return end(Outcome::skipped, not_on_lustre);
        after_ = *layout;
        if (!before_) before_ = after_;
        const std::string stripes = counted(count(), "stripe");
        trace_decision(fmt::format("has {} of {}; the minimum is {}", stripes,
                                   stripe_size_text((*layout)->stripe_bytes),
                                   params_.wanted.count));
        if (count() >= params_.wanted.count)
            return end(Outcome::skipped, "skipped: already has " + stripes);
        if (is_noted(capped_at(count()))) {
            return end(
                Outcome::skipped,
                fmt::format("skipped: has {}, the most that the file system gave it", stripes));
        }
        if (params_.wanted.mode == Striping::Mode::check) {
            return end(Outcome::narrow,
                       fmt::format("has {}, fewer than {}", stripes, params_.wanted.count));
        }
        if (status_.st_uid != geteuid()) {
            return end(Outcome::skipped,
                       fmt::format("skipped: has {}, but belongs to someone else", stripes));
        }
        return std::nullopt;
    }

    Result<> await_lock() {
        for (bool announced = false;; announced = true) {
            const auto acquired = lock_.try_acquire();
            if (!acquired) return tl::make_unexpected(acquired.error());
            if (*acquired) return {};
            if (params_.is_stopping() || is_late()) {
                return failure("another process was still striping it after {} s",
                               params_.timeout.count());
            }
            if (!announced) params_.announce(path_ + ": waiting for another process to stripe it");
            poll(nullptr, 0, static_cast<int>(lock_retry.count()));
        }
    }

    StripeResult migrate() {
        params_.announce(fmt::format("{}: restriping {}", path_, change()));
        const auto start = Clock::now();
        if (const auto done = lfs_.migrate(path_, after_.value_or(Layout{}), params_.wanted,
                                           params_.plugin_config.pool);
            !done) {
            return give_up(done.error());
        }
        const std::chrono::duration<double> taken = Clock::now() - start;

        // Lustre silently gives fewer stripes when it has fewer active targets.
        lfs_.deadline = std::max(lfs_.deadline, Clock::now() + time_to_reread);
        const auto layout = lfs_.layout(path_, status_.st_size);
        after_ = layout.value_or(std::nullopt);
        if (!layout) return give_up(layout.error());
        const auto line =
            fmt::format("now has {}, after {:.1f} s", counted(count(), "stripe"), taken.count());
        if (count() >= params_.wanted.count) {
            unlink(beside("note").c_str());
            return end(Outcome::migrated, line);
        }
        note(capped_at(count()));
        return end(Outcome::migrated, line + "; the file system gives no more");
    }

    StripeResult give_up(const std::string& reason) const {
        // A note that the stripe count is capped is permanent, so one job's failure must not
        // replace it.
        const bool may_note = !params_.run.empty() && !params_.dry_run &&
                              status_.st_uid == geteuid() && !params_.is_stopping() &&
                              read_note().find(capped) == std::string::npos;
        if (may_note) note(failed_in_this_run());
        return end(is_late() ? Outcome::timed_out : Outcome::failed, reason);
    }

    StripeResult end(Outcome outcome, std::string line) const {
        return {outcome, std::move(line), before_, after_};
    }
    void trace_decision(const std::string& finding) const {
        params_.trace(StripeParams::decisions, fmt::format("{}: {}", path_, finding));
    }
    bool is_late() const { return Clock::now() >= lfs_.deadline; }
    Count count() const { return after_.value_or(Layout{}).stripe_count; }
    std::string change() const {
        return fmt::format("from {} to {} of {}", counted(count(), "stripe"), params_.wanted.count,
                           stripe_size_text(params_.wanted.stripe_bytes));
    }

    // The path of the lock or the note. Named by inode, so that hard links share it and a long file
    // name cannot make it too long.
    std::string beside(std::string_view suffix) const {
        return fs::path(path_).replace_filename(
            fmt::format(".slurmgate-{}.{}", status_.st_ino, suffix));
    }

    // Migration keeps the size and the mtime, so they tell this file from a later one with its
    // inode.
    std::string note_text(std::string_view fact) const {
        return fmt::format("{} bytes, modified at {}: {}\n", status_.st_size, status_.st_mtime,
                           fact);
    }
    static std::string capped_at(Count count) { return fmt::format("{} {}", capped, count); }
    std::string failed_in_this_run() const { return "failed in job " + params_.run; }
    std::string read_note() const { return read_file(beside("note"), 4096).value_or(""); }
    bool is_noted(std::string_view fact) const { return read_note() == note_text(fact); }
    void note(std::string_view fact) const {
        if (const auto written = replace_file(beside("note"), note_text(fact), 0644);
            !written && fact.starts_with(capped)) {
            params_.announce("warning: " + written.error());
        }
    }

    static constexpr std::string_view capped = "stripe count capped at";

    std::string path_;
    struct stat status_;
    const StripeParams& params_;
    DirectoryLock lock_;
    Lfs lfs_;
    std::optional<Layout> before_;
    std::optional<Layout> after_;
};

}  // namespace

StripeResult stripe_image(const std::string& path, const StripeParams& params) {
    std::error_code error;
    std::string real_path = fs::canonical(path, error);
    if (error) return {.line = error.message()};
    struct stat status {};
    if (stat(real_path.c_str(), &status) != 0) return {.line = error_text(errno)};
    if (!S_ISREG(status.st_mode)) return {.line = "not a regular file"};
    if (!is_on_lustre(real_path, params.plugin_config))
        return {.outcome = Outcome::skipped, .line = not_on_lustre};
    return Restripe(std::move(real_path), status, params).run();
}

}  // namespace slurmgate::benchmark
