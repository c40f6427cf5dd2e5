/* Five-point diffusion on a grid, which is all memory traffic. */
#define DIM 2
#define GRIDS(G) G(real, scent)
#define PHASES(X) X(spread, 0)
#include <simgpu/agent.h>

CELL_INIT {
    me->scent = uniform();
}

CELL_PHASE(spread) {
    real around = cell(scent, 1, 0) + cell(scent, -1, 0) + cell(scent, 0, 1) + cell(scent, 0, -1);
    me->scent += (real)0.2 * (around - 4 * me->scent);
}
