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

# A submission runs on cold caches, and is faster if its functions share few pages.
# `tests/bench/run --hot-functions` writes their list. A name that has gone does no harm.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS hot_functions.txt)
file(STRINGS hot_functions.txt hot)
list(TRANSFORM hot REPLACE ".+" "*(.text.\\0 .text.\\0.*)")
list(JOIN hot "\n" hot)
set(order ${CMAKE_CURRENT_BINARY_DIR}/hot_functions.ld)
file(CONFIGURE OUTPUT ${order} CONTENT "SECTIONS { .text.submission : {\n${hot}\n} } INSERT BEFORE .text;\n")
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:-T,${order} SLURMGATE_LINKER_ORDERS_FUNCTIONS)
if(SLURMGATE_LINKER_ORDERS_FUNCTIONS)
    target_link_options(job_submit_slurmgate PRIVATE -ffunction-sections LINKER:-T,${order})
endif()
set_target_properties(job_submit_slurmgate PROPERTIES LINK_DEPENDS "${exports};${order}")
slurmgate_place(job_submit_slurmgate ${SLURMGATE_PLUGIN_DIR})
