// SPDX-License-Identifier: GPL-2.0-or-later
// Gives the plugin its own copy of fmt's one compiled function. Distributions ship libfmt only as
// a shared library, which would bring the shared libstdc++ into every sbatch, srun and slurmstepd.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace {

[[gnu::used]] std::string (*const embedded)(fmt::string_view, fmt::format_args) = &fmt::vformat;

}  // namespace
