/* Steps a star cluster, kicks one star between two steps, and goes on. It makes no call of MPI, but runs
 * under mpirun too. */
#include <simgpu/simgpu.h>
#include <stdio.h>

static simgpu_status kick(simgpu *context, simgpu_simulation **cluster) {
    const int64_t star = 7;
    double velocity[3], position[3], error = 0;
    simgpu_job job = {.settings = "workload=nbody generate=plummer count=1000 softening=0.05 dt=0.005"};
    simgpu_status status = simgpu_create(context, &job, cluster);
    if (!status) status = simgpu_advance(*cluster, 100);
    if (!status) status = simgpu_read(*cluster, "velocity", star, simgpu_f64(velocity, 3));
    if (status) return status;

    velocity[0] += 5;
    status = simgpu_write(*cluster, "velocity", star, simgpu_f64(velocity, 3));
    if (!status) status = simgpu_advance_to_time(*cluster, 2.5);
    if (!status) status = simgpu_read(*cluster, "position", star, simgpu_f64(position, 3));
    if (!status) status = simgpu_read(*cluster, "run/energy_error", 0, simgpu_f64(&error, 1));
    if (!status && simgpu_rank(context) == 0)
        printf("At time %g the star %s, and the energy's error since the kick is %.0e.\n",
               simgpu_time(*cluster), position[0] > 5 ? "has left" : "is still there", error);
    return status;
}

int main(void) {
    simgpu *context = NULL;
    simgpu_simulation *cluster = NULL;
    simgpu_status status = simgpu_open(SIMGPU_WORLD, SIMGPU_AUTO, SIMGPU_ANY_CARD, &context);
    if (!status) status = kick(context, &cluster);
    if (status) fprintf(stderr, "%s\n", simgpu_message());
    simgpu_destroy(cluster);
    simgpu_close(context);
    return (int)status;
}
