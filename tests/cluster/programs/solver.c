// SPDX-License-Identifier: GPL-2.0-or-later
// Sums the ranks' numbers ten times a second, and prints a line each time without flushing it.
// Usage: solver ROUNDS [RANK]. In a job's first attempt, that rank never reaches the second round.
// With $SOLVER_PRIVATE, no other process may attach to it.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static long number(const char* text) { return text ? strtol(text, NULL, 10) : 0; }

static void wait_for_license(void) {
    while (1) pause();
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    if (getenv("SOLVER_PRIVATE")) prctl(PR_SET_DUMPABLE, 0);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int is_stuck =
        argc > 2 && rank == number(argv[2]) && number(getenv("BENCHMARK_ATTEMPT")) < 2;

    int sum = 0;
    for (long round = 0; round < number(argv[1]); ++round) {
        if (is_stuck && round == 1) wait_for_license();
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (rank == 0) printf("round %ld\n", round);
        usleep(100000);
    }
    if (rank == 0) printf("the sum is %d on %d ranks\n", sum, ranks);
    MPI_Finalize();
    return 0;
}
