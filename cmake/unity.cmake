# SPDX-License-Identifier: GPL-2.0-or-later
# Most of a file's compile time goes on the templates that all files use. So the sources of a
# directory are compiled as one, and their private names must differ.
set(compiled_alone
    "common/base/calendar.cpp"  # these two would bring their libraries into the SPANK plugins
    "common/base/json.cpp"
    "cli/commands/doctor/"       # each has its own `topic`
    "cli/commands/report/report.cpp"    # these open a namespace
    "cli/commands/run/run.cpp"
    "spank/benchmark/entry.cpp"
    "spank/pbs/entry.cpp"
    "spank/stage/main.cpp")
list(JOIN compiled_alone "|" compiled_alone)

foreach(part common bridge job_submit cli spank)
    get_directory_property(targets DIRECTORY ${part} BUILDSYSTEM_TARGETS)
    set_target_properties(${targets} PROPERTIES UNITY_BUILD_MODE GROUP)
    file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} ${part}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "^(${compiled_alone})")
    foreach(source IN LISTS sources)
        get_filename_component(directory ${source} DIRECTORY)
        string(MAKE_C_IDENTIFIER ${directory} group)
        set_source_files_properties(${source} DIRECTORY ${part} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endforeach()

# Tests are compiled one by one.
set(CMAKE_UNITY_BUILD OFF)
