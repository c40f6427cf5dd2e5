/* For programs that do not use MPI themselves. */
#include "library/context.h"

simgpu_status simgpu_open_world(simgpu_backend_choice backend, int card, simgpu **context) {
    return simgpu_open(MPI_COMM_WORLD, backend, card, context);
}

simgpu_status simgpu_open_alone(simgpu_backend_choice backend, int card, simgpu **context) {
    return simgpu_open(MPI_COMM_SELF, backend, card, context);
}

int simgpu_rank(const simgpu *context) {
    return context ? context->machine.world.rank : 0;
}

int simgpu_ranks(const simgpu *context) {
    return context ? context->machine.world.size : 0;
}
