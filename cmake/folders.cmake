# SPDX-License-Identifier: GPL-2.0-or-later
# slurmgate_folder(FOLDER [USES folder...] [LINKS library...] [EXCEPT file...] [ALONE file...])
#
# Makes the static library slurmgate_PATH, such as slurmgate_common_job, of the sources in one
# folder. FOLDER is relative to the CMakeLists.txt, and the files are relative to FOLDER.
#
#   USES    the folders that it may include, with all that they use. Each must be declared before,
#           so no cycle can be written down. `slurm` stands for Slurm's own headers.
#   LINKS   other projects' libraries, for its .cpp files
#   EXCEPT  sources that the caller builds itself, such as main.cpp
#   ALONE   sources to keep out of the unity build
function(slurmgate_folder folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS;EXCEPT;ALONE")
    get_filename_component(directory ${folder} ABSOLUTE)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${directory})
    string(MAKE_C_IDENTIFIER slurmgate_${path} target)

    set(allowed ${path})
    set(used_targets)
    foreach(used IN LISTS arg_USES)
        string(MAKE_C_IDENTIFIER slurmgate_${used} used_target)
        if(NOT TARGET ${used_target})
            message(FATAL_ERROR "${path} may not use ${used}: a folder uses only those declared before it")
        endif()
        get_target_property(inherited ${used_target} SLURMGATE_MAY_INCLUDE)
        list(APPEND allowed ${inherited})
        list(APPEND used_targets ${used_target})
    endforeach()
    list(REMOVE_DUPLICATES allowed)

    file(GLOB files CONFIGURE_DEPENDS ${directory}/*.cpp ${directory}/*.hpp)
    set(check ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
    add_custom_command(OUTPUT ${target}.checked DEPENDS ${files} ${check} VERBATIM
        COMMENT "Checking the includes of ${path}"
        COMMAND ${CMAKE_COMMAND} -DFOLDER=${directory} "-DALLOWED=${allowed}" -P ${check}
        COMMAND ${CMAKE_COMMAND} -E touch ${target}.checked)

    list(TRANSFORM arg_EXCEPT PREPEND ${directory}/)
    list(TRANSFORM arg_ALONE PREPEND ${directory}/)
    list(FILTER files INCLUDE REGEX [[\.cpp$]])
    list(REMOVE_ITEM files ${arg_EXCEPT} "")
    if(files)
        add_library(${target} STATIC ${files} ${target}.checked)
        target_link_libraries(${target} PUBLIC ${used_targets} PRIVATE ${arg_LINKS})
    else()
        add_library(${target} INTERFACE ${target}.checked)
        target_link_libraries(${target} INTERFACE ${used_targets})
    endif()
    # Most of a file's compile time goes on the templates that all files use. So the sources of a
    # folder are compiled as one, and their private names must differ.
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0 SLURMGATE_MAY_INCLUDE "${allowed}")
    set_source_files_properties(${arg_ALONE} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

add_library(slurmgate_slurm INTERFACE)
target_link_libraries(slurmgate_slurm INTERFACE slurm::headers)
set_target_properties(slurmgate_slurm PROPERTIES SLURMGATE_MAY_INCLUDE slurm)
