# SPDX-License-Identifier: GPL-2.0-or-later
# One CTest entry, labelled `label`, for each bats file in the directory of that name.
function(slurmgate_bats_tests label)
    file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${label}/*.bats)
    foreach(file IN LISTS files)
        get_filename_component(name ${file} NAME_WE)
        # The sandbox's users must be able to reach bats's temporary directories.
        add_test(NAME ${label}/${name} COMMAND sh -c [[PATH=$SLURMGATE_BUILD/bin:$PATH exec "$@"]] sh
                 bats --timing --print-output-on-failure ${file})
        set_tests_properties(${label}/${name} PROPERTIES
            LABELS ${label}
            TIMEOUT 900
            ENVIRONMENT "SLURMGATE_BUILD=${PROJECT_BINARY_DIR};TMPDIR=/tmp")
    endforeach()
endfunction()

option(SLURMGATE_SLOW_TESTS "Add the tests that take minutes or need further programs" OFF)

add_subdirectory(fuzz)
add_subdirectory(unit)
add_subdirectory(load)
add_subdirectory(manual)
slurmgate_bats_tests(cli)
add_subdirectory(cluster)
if(SLURMGATE_SLOW_TESTS)
    slurmgate_bats_tests(slow)
endif()
