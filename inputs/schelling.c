/* Schelling's segregation: whoever has too few neighbours of their own group moves to an empty cell.
 * Shows claims, which settle who gets a cell that several want.
 *
 *     simgpu-mpi workload=agents model=schelling count=3600 box=64 steps=200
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
    REQUIRE(cell_count(PASS) > 0, "box must be whole, as cells are at whole coordinates");
    /* Multiples of a large prime visit every cell once. */
    settle(PASS, me, me->id * 2654435761 % cell_count(PASS));
    me->group = (int)below(2);
}

/* Both tallies count events, and so start at 0. */
OBSERVE {
    REQUIRE(box[0] == floor(box[0]) && box[1] == floor(box[1]),
            "box must be whole, as cells are at whole coordinates");
    REQUIRE(population <= cell_count(PASS), "there are more agents than the box has cells");
    for (int d = 0; d < DIM; ++d)
        REQUIRE(me->position[d] == floor(me->position[d]), "positions must be whole");
}

PHASE(choose) {
    int around = 0, alike = 0;
    FOR_NEAR(other) {
        REQUIRE(other->distance2 > 0, "two agents are in one cell");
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
