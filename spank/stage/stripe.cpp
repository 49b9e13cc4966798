// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/stripe.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "common/base/files.hpp"
#include "spank/stage/lfs.hpp"
#include "spank/stage/lock.hpp"

namespace slurmgate::benchmark {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Outcome = Result<std::string>;

constexpr long lustre_magic = 0x0BD00BD0;
constexpr std::chrono::milliseconds lock_retry{250};
// A copy that ends just within the timeout still gets its result checked.
constexpr std::chrono::seconds time_to_reread{10};
constexpr const char* not_on_lustre = "skipped: not on Lustre";

bool is_on_lustre(const std::string& path, const Site& site) {
    for (const auto& directory : site.lustre_directories) {
        std::error_code error;
        const std::string prefix = fs::canonical(directory, error) / "";
        if (!error && path.starts_with(prefix)) return true;
    }
    struct statfs file_system {};
    return statfs(path.c_str(), &file_system) == 0 && file_system.f_type == lustre_magic;
}

// One regular file on Lustre. Its lock, and a note of why it was left narrow, lie beside it, where
// every job that uses it can find them.
class Restripe {
  public:
    Restripe(std::string path, const struct stat& status, const StripeOrder& order)
        : path_(std::move(path)),
          status_(status),
          order_(order),
          lock_(beside("lock")),
          lfs_{order.site.lfs, Clock::now() + order.timeout, [this] {
                   lock_.renew();
                   return !order_.is_stopping();
               }} {}

    Outcome run() {
        if (auto settled = examine()) return *settled;
        if (const auto locked = await_lock(); !locked) return give_up(locked.error());
        // Whoever held the lock before has probably done the work.
        if (auto settled = examine()) return *settled;
        return migrate();
    }

  private:
    // The outcome, unless the file needs migrating.
    std::optional<Outcome> examine() {
        if (is_noted(failed_in_this_run())) {
            return failure("not tried again, as striping it failed earlier in this job");
        }
        const auto count = lfs_.stripe_count(path_);
        if (!count) {
            // A quick failure is cheap to repeat, and not worth a note.
            if (Clock::now() >= lfs_.deadline) return give_up(count.error());
            return tl::make_unexpected(count.error());
        }
        if (!*count) return not_on_lustre;
        count_ = **count;
        const std::string stripes = counted(count_, "stripe");
        if (count_ >= order_.wanted.count) return "skipped: already has " + stripes;
        if (is_noted(capped_at(count_))) {
            return fmt::format("skipped: has {}, the most that the file system gave it", stripes);
        }
        if (order_.wanted.mode == Striping::Mode::check) {
            return failure("has {}, fewer than {}", stripes, order_.wanted.count);
        }
        if (status_.st_uid != geteuid()) {
            return fmt::format("skipped: has {}, but belongs to someone else", stripes);
        }
        return std::nullopt;
    }

    Result<> await_lock() {
        for (bool announced = false;; announced = true) {
            const auto acquired = lock_.try_acquire();
            if (!acquired) return tl::make_unexpected(acquired.error());
            if (*acquired) return {};
            if (order_.is_stopping() || Clock::now() >= lfs_.deadline) {
                return failure("another process was still striping it after {} s",
                               order_.timeout.count());
            }
            if (!announced) order_.announce(path_ + ": waiting for another process to stripe it");
            poll(nullptr, 0, static_cast<int>(lock_retry.count()));
        }
    }

    Outcome migrate() {
        order_.announce(fmt::format("{}: restriping from {} to {} of {}", path_,
                                    counted(count_, "stripe"), order_.wanted.count,
                                    stripe_size_text(order_.wanted.stripe_bytes)));
        const auto start = Clock::now();
        if (const auto done = lfs_.migrate(path_, order_.wanted); !done) {
            return give_up(done.error());
        }
        const std::chrono::duration<double> taken = Clock::now() - start;

        // Lustre silently gives fewer stripes when it has fewer active targets.
        lfs_.deadline = std::max(lfs_.deadline, Clock::now() + time_to_reread);
        const auto count = lfs_.stripe_count(path_);
        if (!count) return give_up(count.error());
        const Count reached = count->value_or(0);
        auto line =
            fmt::format("now has {}, after {:.1f} s", counted(reached, "stripe"), taken.count());
        if (reached >= order_.wanted.count) {
            unlink(beside("note").c_str());
            return line;
        }
        note(capped_at(reached));
        return line + "; the file system gives no more";
    }

    Outcome give_up(const std::string& reason) const {
        // The note of a cap is for good, and must not give way to one about a single job.
        const bool may_note = status_.st_uid == geteuid() && !order_.is_stopping() &&
                              read_note().find(capped) == std::string::npos;
        if (may_note) note(failed_in_this_run());
        return tl::make_unexpected(reason);
    }

    // By inode, so that hard links share it and a long name cannot overflow.
    std::string beside(std::string_view suffix) const {
        return fs::path(path_).replace_filename(
            fmt::format(".slurmgate-{}.{}", status_.st_ino, suffix));
    }

    // Migration keeps the size and the time, so they tell this file from a later one.
    std::string note_text(std::string_view fact) const {
        return fmt::format("{} bytes, modified at {}: {}\n", status_.st_size, status_.st_mtime,
                           fact);
    }
    static std::string capped_at(Count count) { return fmt::format("{} {}", capped, count); }
    std::string failed_in_this_run() const { return "failed in job " + order_.run; }
    std::string read_note() const { return read_file(beside("note"), 4096).value_or(""); }
    bool is_noted(std::string_view fact) const { return read_note() == note_text(fact); }
    void note(std::string_view fact) const {
        if (const auto written = replace_file(beside("note"), note_text(fact), 0644);
            !written && fact.starts_with(capped)) {
            order_.announce("warning: " + written.error());
        }
    }

    static constexpr std::string_view capped = "stripe count capped at";

    std::string path_;
    struct stat status_;
    const StripeOrder& order_;
    DirectoryLock lock_;
    Lfs lfs_;
    Count count_ = 0;
};

}  // namespace

Result<std::string> stripe_image(const std::string& path, const StripeOrder& order) {
    std::error_code error;
    std::string real_path = fs::canonical(path, error);
    if (error) return tl::make_unexpected(error.message());
    struct stat status {};
    if (stat(real_path.c_str(), &status) != 0) return tl::make_unexpected(error_text(errno));
    if (!S_ISREG(status.st_mode)) return failure("not a regular file");
    if (!is_on_lustre(real_path, order.site)) return not_on_lustre;
    return Restripe(std::move(real_path), status, order).run();
}

}  // namespace slurmgate::benchmark
