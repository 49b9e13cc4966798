# SPDX-License-Identifier: GPL-2.0-or-later
# What the benchmarks and the soak test put into a sandbox. No sanitizer is wanted in these.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;$<$<BOOL:${SLURMGATE_WERROR}>:-Werror>"
                                    LINK_OPTIONS "")

add_executable(load_client client.cpp)
target_link_libraries(load_client PRIVATE fmt::fmt slurm::library)

add_library(job_submit_probe MODULE probe.cpp)
target_link_libraries(job_submit_probe PRIVATE slurm::headers ${CMAKE_DL_LIBS})
set_target_properties(job_submit_probe PROPERTIES PREFIX "")

add_library(nss_many MODULE many_users.c)
set_target_properties(nss_many PROPERTIES SUFFIX .so.2)

add_custom_target(load_tools DEPENDS load_client job_submit_probe nss_many)
