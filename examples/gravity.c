/* Each rank holds two bodies of a row, and finds the force of the whole row on them. */
#include <simgpu/simgpu.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank = 0, support = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double position[] = {2 * rank, 0, 0, 2 * rank + 1, 0, 0}, mass[] = {1, 1}, acceleration[6];

    simgpu *context = NULL;
    simgpu_status status = simgpu_open(MPI_COMM_WORLD, SIMGPU_AUTO, SIMGPU_ANY_CARD, &context);
    if (status == SIMGPU_OK)
        status = simgpu_gravity(context, 1, 0, SIMGPU_F64, simgpu_f64(position, 6), simgpu_f64(mass, 2),
                                simgpu_f64(acceleration, 6), simgpu_none());
    if (status != SIMGPU_OK)
        fprintf(stderr, "%s\n", simgpu_message());
    else if (rank == 0)
        printf("The first body's acceleration is %.4f, on %s.\n", acceleration[0],
               simgpu_backend_used(context));

    simgpu_close(context);
    MPI_Finalize();
    return (int)status;
}
