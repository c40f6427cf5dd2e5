/* Circles: agents push near neighbours away and pull farther ones in, and so gather on shells.
 * The smallest model with neighbours: one phase, and no state but the position.
 *
 *     simgpu-mpi workload=agents model=circles count=27000 box=30 boundary=open steps=200
 */
#define DIM 3
#define PARAMS(P)                            \
    P(real, radius, 2, "Reach of an agent.") \
    P(real, strength, 0.05, "Longest move in a step.")
#define PHASES(X) X(move, param.radius)
#include <simgpu/agent.h>

INIT {
    for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
}

PHASE(move) {
    real sum[DIM] = {0};
    int neighbours = 0;
    FOR_NEAR(other) {
        if (other->distance2 == 0) continue; /* no direction to move in */
        real r = sqrt(other->distance2);
        real push = sin((real)3.141 * r) / r; /* a bare 3.141 would make this f64 in an f32 run */
        for (int d = 0; d < DIM; ++d) sum[d] += push * other->offset[d];
        ++neighbours;
    }
    if (neighbours == 0) return;
    real scale = param.strength / (real)neighbours;
    for (int d = 0; d < DIM; ++d) me->position[d] -= scale * sum[d];
}
