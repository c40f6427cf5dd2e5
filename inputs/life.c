/* Conway's Life, with one agent in each cell.
 * Shows a lattice, and that a phase sees the others as they were when it began: no second grid is needed.
 *
 *     simgpu-mpi workload=agents model=life count=4096 box=64 steps=200 frame_every=10 frame_weight=alive
 */
#define DIM 2
#define FIELDS(F) F(int, alive)
#define PARAMS(P) P(real, fill, 0.3, "Share of cells alive at the start.")
#define TALLIES(T) T(alive)
#define PHASES(X) X(live, 1.5) /* 1.5 reaches the eight cells around */
#include <simgpu/agent.h>

INIT {
    REQUIRE(box[0] >= 1, "box must be whole, as cells are at whole coordinates");
    int64_t width = (int64_t)box[0], row = me->id / width;
    me->position[0] = (real)(me->id - row * width);
    me->position[1] = (real)row;
    me->alive = uniform() < param.fill;
}

OBSERVE {
    REQUIRE(box[0] == floor(box[0]) && box[1] == floor(box[1]),
            "box must be whole, as cells are at whole coordinates");
    REQUIRE((double)population == (double)box[0] * box[1],
            "there must be one agent for each cell of the box, dead or alive");
    for (int d = 0; d < DIM; ++d)
        REQUIRE(me->position[d] == floor(me->position[d]), "positions must be whole");
    REQUIRE(me->alive == 0 || me->alive == 1, "alive must be 0 or 1");
    tally(alive, me->alive);
}

PHASE(live) {
    int around = 0;
    FOR_NEAR(other) {
        REQUIRE(other->distance2 > 0, "two agents are in one cell");
        around += other->alive;
    }
    me->alive = around == 3 || (around == 2 && me->alive);
    tally(alive, me->alive);
}
