/* Random walks from the middle of the box. The mean squared displacement is DIM * sigma^2 * step.
 * The model to start from: fields, a parameter, a tally, random numbers, and no neighbours.
 *
 *     simgpu-mpi workload=agents model=walk count=10000 box=100 steps=200 frame_every=20
 */
#define DIM 2
#define FIELDS(F) F(real, dx) F(real, dy) /* the displacement, which unlike position never wraps */
#define PARAMS(P) P(real, sigma, 1, "Standard deviation of a move along each axis.")
#define TALLIES(T) T(squared_displacement) /* a sum: divide by the series `count` for the mean */
#define PHASES(X) X(move, 0)
#include <simgpu/agent.h>

INIT {
    for (int d = 0; d < DIM; ++d) me->position[d] = box[d] / 2;
}

OBSERVE {
    tally(squared_displacement, me->dx * me->dx + me->dy * me->dy);
}

PHASE(move) {
    real x = param.sigma * normal(); /* one draw a statement, so that their order is fixed */
    real y = param.sigma * normal();
    me->position[0] += x;
    me->position[1] += y;
    me->dx += x;
    me->dy += y;
    tally(squared_displacement, me->dx * me->dx + me->dy * me->dy);
}
