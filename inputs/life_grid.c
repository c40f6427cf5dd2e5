/* Conway's Life on a grid, with no agents.
 * Shows a grid, and a phase of its cells.
 *
 *     simgpu-mpi workload=agents model=life_grid box=200 steps=200 frame_every=10
 */
#define DIM 2
#define GRIDS(G) G(int, alive)
#define PARAMS(P) P(real, fill, 0.3, "Share of cells alive at the start.")
#define TALLIES(T) T(alive)
#define PHASES(X) X(live, 0)
#include <simgpu/agent.h>

CELL_INIT {
    me->alive = uniform() < param.fill;
}

CELL_OBSERVE {
    REQUIRE(me->alive == 0 || me->alive == 1, "alive must be 0 or 1");
    tally(alive, me->alive);
}

CELL_PHASE(live) {
    int around = cell(alive, -1, -1) + cell(alive, 0, -1) + cell(alive, 1, -1) + cell(alive, -1, 0) +
                 cell(alive, 1, 0) + cell(alive, -1, 1) + cell(alive, 0, 1) + cell(alive, 1, 1);
    me->alive = (around | me->alive) == 3; /* three neighbours, or two for one that lives */
    tally(alive, me->alive);
}
