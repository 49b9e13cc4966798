# SPDX-License-Identifier: GPL-2.0-or-later
# The programs that ship as scripts.

# Copies scripts into the build tree, and installs them at the same place. `kind` is install()'s
# PROGRAMS or FILES.
function(slurmgate_place_scripts kind directory)
    foreach(script IN LISTS ARGN)
        get_filename_component(name ${script} NAME)
        configure_file(${script} ${PROJECT_BINARY_DIR}/${directory}/${name} COPYONLY)
    endforeach()
    install(${kind} ${ARGN} DESTINATION ${directory})
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME command)
slurmgate_place_scripts(PROGRAMS ${SLURMGATE_BIN_DIR} ci/slurmgate-ci)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME sandbox)
file(GLOB sandbox_parts CONFIGURE_DEPENDS sandbox/*.bash)
slurmgate_place_scripts(PROGRAMS ${SLURMGATE_BIN_DIR} sandbox/slurmgate-sandbox)
slurmgate_place_scripts(PROGRAMS ${SLURMGATE_LIBEXEC_DIR}/sandbox sandbox/init sandbox/control)
slurmgate_place_scripts(FILES ${SLURMGATE_LIBEXEC_DIR}/sandbox ${sandbox_parts})
set(built_for ${PROJECT_BINARY_DIR}/${SLURMGATE_LIBEXEC_DIR}/sandbox/slurm.bash)
configure_file(sandbox/slurm.bash.in ${built_for} @ONLY)
install(FILES ${built_for} DESTINATION ${SLURMGATE_LIBEXEC_DIR}/sandbox)
