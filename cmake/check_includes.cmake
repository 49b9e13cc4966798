# SPDX-License-Identifier: GPL-2.0-or-later
# cmake -DFOLDER=DIRECTORY -DALLOWED=FOLDERS -P check_includes.cmake
# Fails if a source in the directory includes a header of ours, or of Slurm's, from another folder.
cmake_minimum_required(VERSION 3.20)

file(GLOB files ${FOLDER}/*.cpp ${FOLDER}/*.hpp)
foreach(file IN LISTS files)
    file(STRINGS ${file} lines REGEX [[^ *# *include *("|<(slurm|bridge|cli|common|job_submit|spank)/)]])
    foreach(line IN LISTS lines)
        string(REGEX MATCH [=[["<]([^">]+)]=] header "${line}")
        set(header ${CMAKE_MATCH_1})
        get_filename_component(folder ${header} DIRECTORY)
        if(NOT folder IN_LIST ALLOWED)
            list(GET ALLOWED 0 own)
            message(SEND_ERROR " ${file} may not include ${header}:\n"
                               " ${own} does not use '${folder}'. See USES in its CMakeLists.txt.")
        endif()
    endforeach()
endforeach()
