# SPDX-License-Identifier: GPL-2.0-or-later
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME command)
find_package(CLI11 REQUIRED)
set(SLURMGATE_SLURM_CONF /etc/slurm/slurm.conf CACHE FILEPATH
    "Where slurm.conf is when SLURM_CONF is not set")

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM cli_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(slurmgate_cli STATIC ${cli_sources})
target_link_libraries(slurmgate_cli PUBLIC slurmgate_engine slurmgate_images slurmgate_bridge slurm::library)
target_link_libraries(slurmgate_cli PRIVATE PkgConfig::RE2)
target_compile_definitions(slurmgate_cli PRIVATE
    SLURM_PLUGIN_DIR="${SLURM_PLUGIN_DIR}"
    SLURMGATE_SLURM_CONF="${SLURMGATE_SLURM_CONF}"
    SLURMGATE_PLUGIN_DIR="${SLURMGATE_PLUGIN_DIR}")

add_executable(slurmgate main.cpp)
target_link_libraries(slurmgate PRIVATE slurmgate_cli CLI11::CLI11)
# See cluster/libslurm.cpp.
target_link_options(slurmgate PRIVATE LINKER:--export-dynamic-symbol=slurmdbd_msg_type_2_str
                                      LINKER:--export-dynamic-symbol=rpc_num2string)
slurmgate_place(slurmgate ${SLURMGATE_BIN_DIR})
