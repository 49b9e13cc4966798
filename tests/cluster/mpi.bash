# SPDX-License-Identifier: GPL-2.0-or-later
# The MPI that the Slurm at hand can start: compile with $MPICC, and run with `srun --mpi=$MPI`.
# shellcheck disable=SC2154 # see tools/sandbox/slurm.bash.in

if [[ -e $slurm_plugin_dir/mpi_pmix.so ]]; then
    export MPI=pmix MPICC=mpicc.openmpi
else
    export MPI=pmi2 MPICC=mpicc.mpich
fi
