# SPDX-License-Identifier: GPL-2.0-or-later
option(SLURMGATE_FUZZ "Build the libFuzzer program; tests/fuzz/run sets the flags that it needs" OFF)

add_library(slurmgate_fuzz STATIC parsers.cpp policies.cpp requests.cpp records.cpp values.cpp
                                  ${PROJECT_SOURCE_DIR}/job_submit/reload/policy_archive.cpp)
target_link_libraries(slurmgate_fuzz PUBLIC slurmgate_cli)
target_compile_definitions(slurmgate_fuzz PUBLIC SLURMGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising the checks only slows the build.
target_compile_options(slurmgate_fuzz PRIVATE -O0)

add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(fuzzer PRIVATE slurmgate_fuzz)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

if(SLURMGATE_FUZZ)
    # Halves the build.
    foreach(library engine benchmark cli fuzz)
        target_precompile_headers(slurmgate_${library} PRIVATE <algorithm> <bitset> <chrono> <filesystem>
            <functional> <map> <memory> <optional> <set> <unordered_map> <variant>
            <fmt/format.h> <tl/expected.hpp>)
    endforeach()
endif()
