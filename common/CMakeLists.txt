# SPDX-License-Identifier: GPL-2.0-or-later
# No folder here uses Slurm's headers. The SPANK plugins use only the first three, and so need
# neither yaml-cpp nor RE2.

# Together with the others, these two files would bring their libraries into the SPANK plugins.
slurmgate_folder(base LINKS PkgConfig::JANSSON PkgConfig::GLIB ALONE calendar.cpp json.cpp)
target_link_libraries(slurmgate_common_base PUBLIC fmt::fmt tl::expected)
slurmgate_folder(benchmark USES common/base)
slurmgate_folder(script USES common/base)

# Opens users' files, so it is for programs that run as the user, and never for a plugin.
slurmgate_folder(images USES common/benchmark)
target_include_directories(slurmgate_common_images SYSTEM PRIVATE ${TOML_INCLUDE_DIR})

# So does this, which makes a run's report of what the run has noted.
slurmgate_folder(run_report USES common/benchmark LINKS PkgConfig::GLIB)

slurmgate_folder(yaml USES common/base LINKS PkgConfig::YAML PkgConfig::RE2)
slurmgate_folder(expr USES common/yaml LINKS PkgConfig::RE2)
slurmgate_folder(job USES common/expr common/benchmark LINKS PkgConfig::RE2)
slurmgate_folder(policy USES common/job)
slurmgate_folder(decide USES common/policy)
slurmgate_folder(load USES common/decide)
slurmgate_folder(record USES common/decide)
slurmgate_folder(ledger USES common/decide LINKS PkgConfig::SQLITE)
slurmgate_folder(explain USES common/record common/ledger)
slurmgate_folder(pbs USES common/job common/script)
slurmgate_folder(client USES common/pbs)
