# SPDX-License-Identifier: GPL-2.0-or-later
# Installs all that is not compiled. Each component becomes a package: command, controller, node
# and sandbox.

# Copies scripts into the build tree, and installs them at the same place. `kind` is install()'s
# PROGRAMS or FILES.
function(slurmgate_place_scripts kind directory)
    foreach(script IN LISTS ARGN)
        get_filename_component(name ${script} NAME)
        configure_file(${script} ${PROJECT_BINARY_DIR}/${directory}/${name} COPYONLY)
    endforeach()
    install(${kind} ${ARGN} DESTINATION ${directory})
endfunction()

find_program(SCDOC scdoc)
if(NOT SCDOC)
    message(WARNING "scdoc is not installed, so there will be no man pages")
endif()

function(slurmgate_man_pages)
    if(NOT SCDOC)
        return()
    endif()
    foreach(page IN LISTS ARGN)
        set(source ${PROJECT_SOURCE_DIR}/docs/man/${page}.scd)
        add_custom_command(OUTPUT ${page} DEPENDS ${source} COMMAND ${SCDOC} <${source} >${page})
        add_custom_target(man_${page} ALL DEPENDS ${page})
        string(REGEX MATCH "[0-9]$" section ${page})
        install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION share/man/man${section})
    endforeach()
endfunction()

set(etc ${PROJECT_SOURCE_DIR}/etc)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME command)
slurmgate_place_scripts(PROGRAMS ${SLURMGATE_BIN_DIR} ${PROJECT_SOURCE_DIR}/tools/ci/slurmgate-ci)
slurmgate_man_pages(slurmgate.1 slurmgate-ci.1 slurmgate.yaml.5)
install(DIRECTORY ${etc}/ DESTINATION ${SLURMGATE_DATA_DIR}
    PATTERN completions EXCLUDE
    PATTERN *.sbatch PERMISSIONS
        OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(FILES ${etc}/completions/slurmgate.bash DESTINATION share/bash-completion/completions RENAME slurmgate)
install(FILES ${etc}/completions/slurmgate.fish DESTINATION share/fish/vendor_completions.d)
set(SLURMGATE_ZSH_DIR share/zsh/site-functions CACHE STRING "Where zsh finds completions, under the prefix")
install(FILES ${etc}/completions/_slurmgate DESTINATION ${SLURMGATE_ZSH_DIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION share/doc/slurmgate)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/slurmgate PATTERN man EXCLUDE)
# No Slurm program starts on a host that lacks a directory of PluginDir.
install(DIRECTORY DESTINATION ${SLURMGATE_PLUGIN_DIR})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME controller)
slurmgate_man_pages(job_submit_slurmgate.8)
# `cmake --install --prefix` may change the prefix, so the unit is written only then.
set(service ${CMAKE_CURRENT_BINARY_DIR}/slurmgate-apply.service)
install(CODE "
    get_filename_component(program \"\${CMAKE_INSTALL_PREFIX}/${SLURMGATE_BIN_DIR}/slurmgate\" ABSOLUTE)
    configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/systemd/slurmgate-apply.service.in]] [[${service}]] @ONLY)")
install(FILES ${service} systemd/slurmgate-apply.timer DESTINATION lib/systemd/system)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME node)
slurmgate_man_pages(spank_benchmark.8 spank_pbs_extras.8)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME sandbox)
slurmgate_man_pages(slurmgate-sandbox.8)
file(GLOB sandbox_parts CONFIGURE_DEPENDS ../tools/sandbox/*.bash)
slurmgate_place_scripts(PROGRAMS ${SLURMGATE_BIN_DIR} ../tools/sandbox/slurmgate-sandbox)
slurmgate_place_scripts(PROGRAMS ${SLURMGATE_LIBEXEC_DIR}/sandbox ../tools/sandbox/init ../tools/sandbox/control)
slurmgate_place_scripts(FILES ${SLURMGATE_LIBEXEC_DIR}/sandbox ${sandbox_parts})
set(built_for ${PROJECT_BINARY_DIR}/${SLURMGATE_LIBEXEC_DIR}/sandbox/slurm.bash)
configure_file(../tools/sandbox/slurm.bash.in ${built_for} @ONLY)
install(FILES ${built_for} DESTINATION ${SLURMGATE_LIBEXEC_DIR}/sandbox)
