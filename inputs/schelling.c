/* Schelling's segregation: whoever has too few neighbours of their own group moves to an empty cell.
 * Shows claims, which settle who gets a cell that several want.
 *
 *     simgpu-mpi workload=agents model=schelling count=3600 box=64 steps=200
 *
 * Cells are at whole coordinates, so `box` must be whole, and `count` at most the number of cells.
 */
#define DIM 2
#define FIELDS(F) F(int, group) F(int64_t, wish)
#define PARAMS(P) P(real, similar, 0.5, "Least share of like neighbours that an agent is content with.")
#define TALLIES(T) T(unhappy) T(moved)
#define PHASES(X) X(choose, 1.5) X(move, 0) /* 1.5 reaches the eight cells around */
#include <simgpu/agent.h>

enum { HOME, ELSEWHERE }; /* the two slots for claims */

FN int64_t cell_count(CONTEXT) {
    return (int64_t)box[0] * (int64_t)box[1];
}

FN void settle(CONTEXT, Agent *me, int64_t cell) {
    int64_t width = (int64_t)box[0], row = cell / width;
    me->position[0] = (real)(cell - row * width);
    me->position[1] = (real)row;
}

INIT {
    /* Multiples of a large prime visit every cell once. */
    settle(PASS, me, me->id * 2654435761 % cell_count(PASS));
    me->group = (int)below(2);
}

PHASE(choose) {
    int around = 0, alike = 0;
    FOR_NEAR(other) {
        ++around;
        alike += other->group == me->group;
    }
    /* Everyone holds their own cell at the higher priority, so only empty cells can be won. */
    claim(HOME, (int64_t)me->position[1] * (int64_t)box[0] + (int64_t)me->position[0], 1);
    if ((real)alike < param.similar * (real)around) {
        me->wish = (int64_t)below(cell_count(PASS));
        claim(ELSEWHERE, me->wish, 0);
        tally(unhappy, 1);
    }
}

PHASE(move) {
    if (won(ELSEWHERE)) {
        settle(PASS, me, me->wish);
        tally(moved, 1);
    }
}
