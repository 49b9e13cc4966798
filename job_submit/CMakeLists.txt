# SPDX-License-Identifier: GPL-2.0-or-later
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME controller)
file(GLOB_RECURSE job_submit_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM job_submit_sources ${CMAKE_CURRENT_SOURCE_DIR}/plugin.cpp)
add_library(slurmgate_job_submit STATIC ${job_submit_sources})
target_link_libraries(slurmgate_job_submit PUBLIC slurmgate_bridge Threads::Threads ${CMAKE_DL_LIBS})

add_library(job_submit_slurmgate MODULE plugin.cpp)
target_link_libraries(job_submit_slurmgate PRIVATE slurmgate_job_submit)
# nodelete: a thread that hangs in the user directory outlives fini(), and its code must too.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(job_submit_slurmgate PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(job_submit_slurmgate PROPERTIES LINK_DEPENDS ${exports})
slurmgate_place(job_submit_slurmgate ${SLURMGATE_PLUGIN_DIR})
