# SPDX-License-Identifier: GPL-2.0-or-later
add_executable(job_fields_page job_fields.cpp)
target_link_libraries(job_fields_page PRIVATE slurmgate_common_job)

# Rewrites the two files of the checkout that are made from the code.
set(page ${PROJECT_SOURCE_DIR}/docs/reference/job-fields.md)
add_custom_target(generated-files
    COMMAND slurmgate schema >${PROJECT_SOURCE_DIR}/etc/slurmgate.schema.json
    COMMAND job_fields_page <${page} >job-fields.md
    COMMAND ${CMAKE_COMMAND} -E copy job-fields.md ${page})
