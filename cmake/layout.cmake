# SPDX-License-Identifier: GPL-2.0-or-later
# The parts find each other by relative paths, so a tree works from any prefix. The build
# directory has the same layout as an installed tree.
set(SLURMGATE_BIN_DIR bin)
set(SLURMGATE_PLUGIN_DIR lib/slurmgate)
set(SLURMGATE_LIBEXEC_DIR libexec/slurmgate)
set(SLURMGATE_DATA_DIR share/slurmgate)

function(slurmgate_place target directory)
    set_target_properties(${target} PROPERTIES
        PREFIX ""
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory}
        INSTALL_RPATH_USE_LINK_PATH ON)
    # Not every Slurm program that loads a plugin has all the symbols that it names.
    target_link_options(${target} PRIVATE
        $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>:LINKER:-z,lazy>)
    install(TARGETS ${target} DESTINATION ${directory})
endfunction()
