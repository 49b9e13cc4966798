# SPDX-License-Identifier: GPL-2.0-or-later
# The build refuses a folder that uses what it may not. Each test configures a project of its own.
bats_require_minimum_version 1.5.0
load ../assertions

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir low high top
    ln -s "$BATS_TEST_DIRNAME/../../cmake" .
    touch low/low.hpp high/high.hpp
    echo '#include "low/low.hpp"' >top/top.hpp
}

# build DECLARATION...
build() {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(layout NONE)' \
        'add_library(slurm::headers INTERFACE IMPORTED)' 'include(cmake/folders.cmake)' "$@" >CMakeLists.txt
    cmake -S . -B build -G Ninja && cmake --build build
}

@test "a folder may include what it uses, and what that uses" {
    build 'slurmgate_folder(low)' 'slurmgate_folder(high USES low)' 'slurmgate_folder(top USES high)'
}

@test "an include from any other folder fails the build" {
    echo '#include "high/high.hpp"' >low/low.hpp
    run ! build 'slurmgate_folder(low)' 'slurmgate_folder(high USES low)'
    assert_contains "$output" "low/low.hpp may not include high/high.hpp"

    echo '#include <common/base/text.hpp>' >low/low.hpp
    run ! build 'slurmgate_folder(low)'

    echo '#include <slurm/slurm.h>' >low/low.hpp
    run ! build 'slurmgate_folder(low)'
    assert_contains "$output" "low does not use 'slurm'"
}

@test "a cycle cannot be declared" {
    run ! build 'slurmgate_folder(low USES high)' 'slurmgate_folder(high USES low)'
    assert_contains "$output" "low may not use high"
}
