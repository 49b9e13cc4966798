# SPDX-License-Identifier: GPL-2.0-or-later
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME node)
# Both parts carry their C++ runtime: every Slurm command loads the plugin, and the program starts
# under the job's LD_LIBRARY_PATH.
add_library(slurmgate_own_runtime OBJECT embedded_fmt.cpp)
target_link_libraries(slurmgate_own_runtime PUBLIC fmt::fmt)
target_link_options(slurmgate_own_runtime INTERFACE -static-libstdc++ -static-libgcc)

add_library(spank_benchmark MODULE
    benchmark/core_limit.cpp benchmark/entry.cpp benchmark/node_side.cpp benchmark/stage_call.cpp
    benchmark/submit_side.cpp benchmark/supervision.cpp)
target_link_libraries(spank_benchmark
    PRIVATE slurmgate_own_runtime slurmgate_benchmark slurm::headers ${CMAKE_DL_LIBS})
file(RELATIVE_PATH stage_from_plugin
    /${SLURMGATE_PLUGIN_DIR} /${SLURMGATE_LIBEXEC_DIR}/slurmgate-stage)
target_compile_definitions(spank_benchmark
    PRIVATE SLURMGATE_STAGE_FROM_PLUGIN="${stage_from_plugin}")
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(spank_benchmark PRIVATE LINKER:--version-script=${exports})
set_target_properties(spank_benchmark PROPERTIES LINK_DEPENDS ${exports})
slurmgate_place(spank_benchmark ${SLURMGATE_PLUGIN_DIR})

# Takes two files of the engine, and none of its libraries.
add_library(spank_pbs_extras MODULE pbs/entry.cpp ../common/script/pbs_directives.cpp ../common/script/words.cpp)
target_link_libraries(spank_pbs_extras PRIVATE slurmgate_own_runtime slurmgate_base slurm::headers)
target_link_options(spank_pbs_extras PRIVATE LINKER:--version-script=${exports})
set_target_properties(spank_pbs_extras PROPERTIES LINK_DEPENDS ${exports})
slurmgate_place(spank_pbs_extras ${SLURMGATE_PLUGIN_DIR})

file(GLOB stage_sources CONFIGURE_DEPENDS stage/*.cpp)
add_executable(slurmgate-stage ${stage_sources})
target_link_libraries(slurmgate-stage PRIVATE slurmgate_own_runtime slurmgate_images
    slurm::library Threads::Threads)
slurmgate_place(slurmgate-stage ${SLURMGATE_LIBEXEC_DIR})
add_dependencies(spank_benchmark slurmgate-stage)
