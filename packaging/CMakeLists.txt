# SPDX-License-Identifier: GPL-2.0-or-later
# Installs the manual and the data files. Each component becomes a package: command, controller, node
# and sandbox.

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
slurmgate_man_pages(slurmgate.1 slurmgate-ci.1 slurmgate.yaml.5)
install(DIRECTORY ${etc}/ DESTINATION ${SLURMGATE_DATA_DIR}
    PATTERN completions EXCLUDE
    PATTERN *.sbatch PERMISSIONS
        OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(FILES ${etc}/completions/slurmgate.bash DESTINATION share/bash-completion/completions RENAME slurmgate)
install(FILES ${etc}/completions/slurmgate.fish DESTINATION share/fish/vendor_completions.d)
set(SLURMGATE_ZSH_DIR share/zsh/site-functions CACHE STRING "Where zsh finds completions, under the prefix")
install(FILES ${etc}/completions/_slurmgate DESTINATION ${SLURMGATE_ZSH_DIR})
foreach(page README CHANGELOG CONTRIBUTING SECURITY)
    install(FILES ${PROJECT_SOURCE_DIR}/${page}.md DESTINATION share/doc/slurmgate)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/slurmgate PATTERN man EXCLUDE)
# No Slurm program starts on a host that lacks a directory of PluginDir.
install(DIRECTORY DESTINATION ${SLURMGATE_PLUGIN_DIR})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME controller)
slurmgate_man_pages(job_submit_slurmgate.8)
# `cmake --install --prefix` may change the prefix, so the units are written only then.
foreach(unit slurmgate-apply slurmgate-settle)
    set(service ${CMAKE_CURRENT_BINARY_DIR}/${unit}.service)
    install(CODE "
        get_filename_component(program \"\${CMAKE_INSTALL_PREFIX}/${SLURMGATE_BIN_DIR}/slurmgate\" ABSOLUTE)
        configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/systemd/${unit}.service.in]] [[${service}]] @ONLY)")
    install(FILES ${service} systemd/${unit}.timer DESTINATION lib/systemd/system)
endforeach()
install(DIRECTORY systemd/slurmctld.service.d DESTINATION lib/systemd/system)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME node)
slurmgate_man_pages(spank_benchmark.8 spank_pbs_extras.8)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME sandbox)
slurmgate_man_pages(slurmgate-sandbox.8)
