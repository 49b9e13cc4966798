// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "common/job/facts.hpp"

namespace slurmgate::controller {

/// A layout with the sizes of recent requests on it, since users tend to submit many jobs alike.
class SharedLayout {
  public:
    explicit SharedLayout(Layout read) : layout(std::move(read)) {}

    /// One decision has them at a time. Another that runs meanwhile gets null, and starts anew.
    std::shared_ptr<KnownSizes> take_sizes() const { return exchange(nullptr); }
    void return_sizes(std::shared_ptr<KnownSizes> sizes) const {
        if (sizes) exchange(std::move(sizes));
    }

    const Layout layout;

  private:
    std::shared_ptr<KnownSizes> exchange(std::shared_ptr<KnownSizes> sizes) const {
        const std::lock_guard lock(mutex_);
        return std::exchange(sizes_, std::move(sizes));
    }

    mutable std::mutex mutex_;
    mutable std::shared_ptr<KnownSizes> sizes_;
};

}  // namespace slurmgate::controller
