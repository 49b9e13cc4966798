// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/run_report/digest.hpp"

#include <glib.h>

#include <memory>

namespace slurmgate::benchmark {

std::string digest_of(std::string_view bytes) {
    const std::unique_ptr<char, decltype(&g_free)> text(
        g_compute_checksum_for_data(G_CHECKSUM_SHA256,
                                    reinterpret_cast<const guchar*>(bytes.data()), bytes.size()),
        g_free);
    return text.get();
}

}  // namespace slurmgate::benchmark
