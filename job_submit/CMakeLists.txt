# SPDX-License-Identifier: GPL-2.0-or-later
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME controller)
slurmgate_folder(daemon USES common/base slurm LINKS Threads::Threads)
slurmgate_folder(directory USES job_submit/daemon common/job)
slurmgate_folder(log USES job_submit/directory common/record)
slurmgate_folder(reload USES job_submit/daemon common/load)
slurmgate_folder(controller USES job_submit/directory bridge/facts LINKS ${CMAKE_DL_LIBS})
slurmgate_folder(request USES bridge/facts common/pbs)
slurmgate_folder(. EXCEPT plugin.cpp
    USES common/explain job_submit/controller job_submit/log job_submit/reload job_submit/request)

add_library(job_submit_slurmgate MODULE plugin.cpp)
target_link_libraries(job_submit_slurmgate PRIVATE slurmgate_job_submit)
# nodelete: a thread that hangs in the user directory outlives fini(), and its code must too.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(job_submit_slurmgate PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(job_submit_slurmgate PROPERTIES LINK_DEPENDS ${exports})
slurmgate_place(job_submit_slurmgate ${SLURMGATE_PLUGIN_DIR})
