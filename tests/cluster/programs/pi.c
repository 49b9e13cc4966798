// SPDX-License-Identifier: GPL-2.0-or-later
// Integrates 4 / (1 + x^2) over [0, 1] by the midpoint rule, with the intervals dealt to the ranks.
// Usage: pi [SECONDS]. The last rank reaches MPI_Init that much later than the others.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { intervals = 100 };

static long number(const char* text) { return text ? strtol(text, NULL, 10) : 0; }

int main(int argc, char** argv) {
    if (argc > 1 && number(getenv("SLURM_PROCID")) == number(getenv("SLURM_NTASKS")) - 1) {
        sleep((unsigned)number(argv[1]));
    }
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    double share = 0;
    for (int interval = rank; interval < intervals; interval += ranks) {
        const double middle = (interval + 0.5) / intervals;
        share += 4 / (1 + middle * middle) / intervals;
    }
    double pi = 0;
    MPI_Reduce(&share, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("pi is %.16f on %d ranks\n", pi, ranks);
    MPI_Finalize();
    return 0;
}
