# SPDX-License-Identifier: GPL-2.0-or-later
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME command)
find_package(CLI11 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/math/statistics/univariate_statistics.hpp REQUIRED)
set(SLURMGATE_SLURM_CONF /etc/slurm/slurm.conf CACHE FILEPATH
    "Where slurm.conf is when SLURM_CONF is not set")

# What the subcommands share.
slurmgate_folder(output USES common/base)
slurmgate_folder(pages USES cli/output LINKS PkgConfig::RE2)
slurmgate_folder(slurm USES bridge/facts common/explain common/load LINKS slurm::library)
target_compile_definitions(slurmgate_cli_slurm PRIVATE
    SLURM_PLUGIN_DIR="${SLURM_PLUGIN_DIR}"
    SLURMGATE_SLURM_CONF="${SLURMGATE_SLURM_CONF}"
    SLURMGATE_PLUGIN_DIR="${SLURMGATE_PLUGIN_DIR}")
slurmgate_folder(accounting USES cli/slurm)
slurmgate_folder(invocation USES cli/slurm cli/output)
slurmgate_folder(plan USES cli/accounting cli/invocation)
slurmgate_folder(apply USES cli/plan)
slurmgate_folder(settlement USES cli/accounting)

# The subcommands that have several files, and then the others.
slurmgate_folder(commands/doctor USES cli/plan)
slurmgate_folder(commands/import USES cli/plan)
slurmgate_folder(commands/limits USES cli/invocation)
slurmgate_folder(commands/metrics USES cli/plan)
slurmgate_folder(commands/replay USES cli/invocation common/record)
slurmgate_folder(commands/report USES cli/invocation cli/pages common/run_report LINKS PkgConfig::RE2 PkgConfig::GLIB)
target_include_directories(slurmgate_cli_commands_report SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
slurmgate_folder(commands/run USES cli/invocation LINKS PkgConfig::RE2)
slurmgate_folder(commands/snapshot USES cli/invocation)
slurmgate_folder(commands/statement USES cli/invocation cli/pages)
slurmgate_folder(commands/test USES cli/invocation common/client)
slurmgate_folder(commands/install USES cli/commands/test)
slurmgate_folder(commands USES common/explain common/images cli/apply cli/settlement
    cli/commands/doctor cli/commands/import cli/commands/install
    cli/commands/limits cli/commands/metrics cli/commands/replay cli/commands/report
    cli/commands/run cli/commands/snapshot cli/commands/statement)
slurmgate_folder(. USES cli/commands EXCEPT main.cpp)

add_executable(slurmgate main.cpp)
target_link_libraries(slurmgate PRIVATE slurmgate_cli CLI11::CLI11)
# See slurm/libslurm.cpp.
target_link_options(slurmgate PRIVATE LINKER:--export-dynamic-symbol=slurmdbd_msg_type_2_str
                                      LINKER:--export-dynamic-symbol=rpc_num2string)
slurmgate_place(slurmgate ${SLURMGATE_BIN_DIR})
