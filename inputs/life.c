/* Conway's Life, with one agent in each cell.
 * Shows a lattice, and that a phase sees the others as they were when it began: no second grid is needed.
 *
 *     simgpu-mpi workload=agents model=life count=4096 box=64 steps=200 frame_every=10 frame_weight=alive
 *
 * Cells are at whole coordinates, so `box` must be whole, and `count` the number of cells.
 */
#define DIM 2
#define FIELDS(F) F(int, alive)
#define PARAMS(P) P(real, fill, 0.3, "Share of cells alive at the start.")
#define TALLIES(T) T(alive)
#define PHASES(X) X(live, 1.5) /* 1.5 reaches the eight cells around */
#include <simgpu/agent.h>

INIT {
    int64_t width = (int64_t)box[0], row = me->id / width;
    me->position[0] = (real)(me->id - row * width);
    me->position[1] = (real)row;
    me->alive = uniform() < param.fill;
    tally(alive, me->alive);
}

PHASE(live) {
    int around = 0;
    FOR_NEAR(other) {
        around += other->alive;
    }
    me->alive = around == 3 || (around == 2 && me->alive);
    tally(alive, me->alive);
}
