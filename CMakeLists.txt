# SPDX-License-Identifier: GPL-2.0-or-later
cmake_minimum_required(VERSION 3.20)
project(slurmgate VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(BUILD_TESTING "Build the tests" ON)
option(CMAKE_UNITY_BUILD "Compile each folder as one file, which is much faster" ON)
option(SLURMGATE_WERROR "Treat compiler warnings as errors" OFF)

# Optimising at link time takes a tenth off a submission. A build with tests links too often for it.
if(NOT BUILD_TESTING AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

# Designated initialisers leave members at their defaults on purpose. -Wundef catches a misspelt
# SINCE_ row in an #if.
add_compile_options(-Wall -Wextra -Wundef -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections $<$<BOOL:${SLURMGATE_WERROR}>:-Werror>)
# g++ 12 sees overlapping copies in plain std::string code that are not there.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(-Wno-restrict)
endif()
# g++ takes the sources of a unity build for headers.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# Nothing replaces our functions at run time, so they may be inlined although the code is shared.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
add_compile_definitions(SLURMGATE_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

include(cmake/dependencies.cmake)
include(cmake/folders.cmake)
include(cmake/layout.cmake)
include(cmake/sanitizers.cmake)

add_subdirectory(common)
add_subdirectory(bridge)
add_subdirectory(job_submit)
add_subdirectory(cli)
add_subdirectory(spank)
add_subdirectory(tools)
add_subdirectory(packaging)

if(BUILD_TESTING)
    # Tests are compiled one by one.
    set(CMAKE_UNITY_BUILD OFF)
    enable_testing()
    add_subdirectory(tests)
endif()
