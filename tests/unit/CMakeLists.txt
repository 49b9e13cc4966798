# SPDX-License-Identifier: GPL-2.0-or-later
find_package(GTest REQUIRED)

# One program, and one CTest entry, for the tests under the directory `name`.
function(slurmgate_unit_tests name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_executable(${name}_tests ${sources})
    target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gtest_main)
    target_compile_definitions(${name}_tests PRIVATE SLURMGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Optimising test bodies only slows the build.
    target_compile_options(${name}_tests PRIVATE -O0)
    add_test(NAME unit/${name} COMMAND ${name}_tests --gtest_brief=1)
    set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 900)
endfunction()

slurmgate_unit_tests(common slurmgate_common_load slurmgate_common_client slurmgate_common_images
    slurmgate_common_run_report)
slurmgate_unit_tests(bridge slurmgate_bridge_api slurm::library)
slurmgate_unit_tests(cli slurmgate_cli)
slurmgate_unit_tests(job_submit slurmgate_job_submit slurmgate_common_client slurm::library)
slurmgate_unit_tests(properties slurmgate_fuzz)
