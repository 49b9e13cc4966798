# SPDX-License-Identifier: GPL-2.0-or-later
add_library(slurmgate_fuzz STATIC parsers.cpp policies.cpp requests.cpp records.cpp values.cpp)
target_link_libraries(slurmgate_fuzz PUBLIC slurmgate_cli slurmgate_job_submit_reload)
target_compile_definitions(slurmgate_fuzz PUBLIC SLURMGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising the checks only slows the build.
target_compile_options(slurmgate_fuzz PRIVATE -O0)

add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(fuzzer PRIVATE slurmgate_fuzz)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
