/* Four columns, each read and written once a step: as fast as memory allows. */
#define DIM 0
#define FIELDS(F) F(real, x) F(real, y) F(real, vx) F(real, vy)
#define PHASES(X) X(move, 0)
#include <simgpu/agent.h>

INIT {
    me->x = uniform();
    me->y = uniform();
}

PHASE(move) {
    const real dt = (real)0.01;
    me->vx -= dt * me->x;
    me->vy -= dt * me->y;
    me->x += dt * me->vx;
    me->y += dt * me->vy;
}
