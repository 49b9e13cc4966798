#!/bin/bash
#SBATCH --ntasks-per-node=1
#SBATCH --time=10
# Counts the primes up to $1, with the numbers dealt to the tasks.
set -euo pipefail

start=$(date +%s%3N)
# shellcheck disable=SC2016 # each task expands these
share='seq $((2 + SLURM_PROCID)) "$SLURM_NTASKS" "$0" | factor | awk "NF == 2" | wc -l'
primes=$(srun bash -c "$share" "${1:-1000000}" | awk '{ sum += $1 } END { print sum }')
printf '%s\n' "primes=$primes" "milliseconds=$(($(date +%s%3N) - start))"
touch ready
