# SPDX-License-Identifier: GPL-2.0-or-later
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME node)
slurmgate_folder(. USES bridge/api EXCEPT embedded_fmt.cpp)
slurmgate_folder(benchmark USES spank common/benchmark LINKS ${CMAKE_DL_LIBS} EXCEPT entry.cpp)
file(RELATIVE_PATH stage_from_plugin /${SLURMGATE_PLUGIN_DIR} /${SLURMGATE_LIBEXEC_DIR}/slurmgate-stage)
target_compile_definitions(slurmgate_spank_benchmark
    PRIVATE SLURMGATE_STAGE_FROM_PLUGIN="${stage_from_plugin}")
slurmgate_folder(pbs USES spank common/script EXCEPT entry.cpp)
# The parts of slurmgate-stage: what both sides share, what runs on each node, and the supervisor.
slurmgate_folder(runtime USES bridge/api common/run_report LINKS slurm::library Threads::Threads)
slurmgate_folder(resident USES spank/runtime)
slurmgate_folder(stage USES spank/resident common/images EXCEPT main.cpp)

# All three carry their C++ runtime: every Slurm command loads the plugins, and the program starts
# under the job's LD_LIBRARY_PATH.
add_library(slurmgate_own_runtime OBJECT embedded_fmt.cpp)
target_link_libraries(slurmgate_own_runtime PUBLIC fmt::fmt)
target_link_options(slurmgate_own_runtime INTERFACE -static-libstdc++ -static-libgcc)

function(slurmgate_spank_plugin name folder)
    add_library(${name} MODULE ${folder}/entry.cpp)
    target_link_libraries(${name} PRIVATE slurmgate_own_runtime slurmgate_spank_${folder})
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
    set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports})
    slurmgate_place(${name} ${SLURMGATE_PLUGIN_DIR})
endfunction()
slurmgate_spank_plugin(spank_benchmark benchmark)
# srun unloads its plugins before it calls the last of its exit handlers.
target_link_options(spank_benchmark PRIVATE LINKER:-z,nodelete)
slurmgate_spank_plugin(spank_pbs_extras pbs)

add_executable(slurmgate-stage stage/main.cpp)
target_link_libraries(slurmgate-stage PRIVATE slurmgate_own_runtime slurmgate_spank_stage)
slurmgate_place(slurmgate-stage ${SLURMGATE_LIBEXEC_DIR})
add_dependencies(spank_benchmark slurmgate-stage)
