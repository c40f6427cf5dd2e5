/* FFTW's own distributed transform of a cube: forward, in place, complex f32, FFTW_MEASURE, and like ours
 * with no exchange to restore the order. Usage: mpirun baseline_fft_mpi N. Prints points a second, from the
 * median of the runs. */
#include <fftw3-mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 5 };

static int rising(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double median_seconds(fftwf_plan plan, float *parts, ptrdiff_t count) {
    double seconds[RUNS];
    for (int run = 0; run < RUNS; ++run) {
        for (ptrdiff_t k = 0; k < count; ++k) parts[k] = (float)(drand48() - 0.5);
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        fftwf_execute(plan);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds[run] = MPI_Wtime() - start;
    }
    qsort(seconds, RUNS, sizeof *seconds, rising);
    return seconds[RUNS / 2];
}

int main(int argc, char **argv) {
    ptrdiff_t side = argc == 2 ? strtol(argv[1], NULL, 10) : 0, planes = 0, first = 0;
    if (side < 1) return EXIT_FAILURE;
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fftwf_mpi_init();
    ptrdiff_t count = fftwf_mpi_local_size_3d_transposed(side, side, side, MPI_COMM_WORLD, &planes, &first,
                                                         &planes, &first);
    fftwf_complex *slab = fftwf_alloc_complex(count);
    if (!slab) return EXIT_FAILURE;
    fftwf_plan plan = fftwf_mpi_plan_dft_3d(side, side, side, slab, slab, MPI_COMM_WORLD, FFTW_FORWARD,
                                            FFTW_MEASURE | FFTW_MPI_TRANSPOSED_OUT);
    if (!plan) return EXIT_FAILURE;
    double seconds = median_seconds(plan, (float *)slab, 2 * count);
    if (rank == 0) printf("%g\n", (double)(side * side * side) / seconds);
    fftwf_destroy_plan(plan);
    fftwf_free(slab);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
