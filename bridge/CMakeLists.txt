# SPDX-License-Identifier: GPL-2.0-or-later
add_library(slurmgate_bridge STATIC accounting.cpp cluster.cpp queue.cpp)
target_link_libraries(slurmgate_bridge PUBLIC slurmgate_engine slurm::headers)
