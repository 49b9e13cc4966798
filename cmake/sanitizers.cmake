# SPDX-License-Identifier: GPL-2.0-or-later
set(SLURMGATE_SANITIZE "" CACHE STRING "Build with sanitizers: address (with undefined) or thread")

if(SLURMGATE_SANITIZE STREQUAL address)
    set(sanitizers address,undefined)
elseif(SLURMGATE_SANITIZE STREQUAL thread)
    set(sanitizers thread)
elseif(SLURMGATE_SANITIZE)
    message(FATAL_ERROR "SLURMGATE_SANITIZE is 'address' or 'thread', not '${SLURMGATE_SANITIZE}'")
endif()

if(SLURMGATE_SANITIZE)
    add_compile_options(-fsanitize=${sanitizers} -fno-omit-frame-pointer -g1)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    # A runtime that came with a plugin must not leave with it.
    add_link_options(-fsanitize=${sanitizers} LINKER:-z,nodelete)
endif()
