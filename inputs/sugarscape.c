/* Sugarscape (Epstein and Axtell 1996): each agent goes to the sweetest free cell in sight, eats it bare, and
 * starves if it cannot keep up.
 * Shows grids that agents read and change, and a repeat in which losers try again.
 *
 *     simgpu-mpi workload=agents model=sugarscape count=400 box=50 steps=200 frame_every=10
 */
#define DIM 2
#define FIELDS(F) F(int, wealth) F(int, metabolism) F(int, vision) F(int, wish[2]) F(int, settled)
#define GRIDS(G) G(int, sugar) G(int, capacity) G(int, occupied)
#define GRID_REACH param.sight
#define PARAMS(P) \
    P(int, sight, 6, "The farthest that any agent sees.") P(int, growth, 1, "Of a cell's sugar, each step.")
#define TALLIES(T) T(wealth) T(sugar) T(grown) T(burnt) T(losers)
#define PHASES(X) X(stand, 0) X(choose, 0) X(move, 0) X(arrive, 0) X(eat, 0) X(grow, 0)
#define REPEATS(R) R(choose, arrive, losers)
#include <simgpu/agent.h>

/* Two hills, each with four terraces. */
CELL_INIT {
    real x = me->position[0] / box[0], y = me->position[1] / box[1], near = (real)0.3, far = (real)0.7;
    real distance = min(hypot(x - near, y - near), hypot(x - far, y - far));
    if (!is_given(capacity)) me->capacity = max(4 - (int)(10 * distance), 0);
    me->sugar = me->capacity;
}

INIT {
    int64_t width = (int64_t)box[0], cells = width * (int64_t)box[1];
    REQUIRE(population <= cells, "there are more agents than the box has cells");
    int64_t place = me->id * 2654435761 % cells; /* multiples of a prime visit each cell once */
    int64_t row = place / width;
    me->position[0] = (real)(place - row * width);
    me->position[1] = (real)row;
    me->wealth = 5 + (int)below(21);
    me->metabolism = 1 + (int)below(4);
    me->vision = 1 + (int)below(param.sight);
}

OBSERVE {
    REQUIRE(me->vision <= param.sight, "no vision may be above sight");
    tally(wealth, me->wealth);
}

CELL_OBSERVE {
    REQUIRE(me->position[0] - floor(me->position[0]) == (real)0.5,
            "cells must be 1 wide, so leave box or grid out");
    tally(sugar, me->sugar);
}

PHASE(stand) {
    deposit(occupied, 1);
    me->settled = 0;
}

/* Of equally sweet cells the nearest wins, and then a direction by chance. */
PHASE(choose) {
    if (me->settled) return;
    int best = cell(sugar), turn = (int)below(4);
    me->wish[0] = me->wish[1] = 0;
    for (int look = 0; look < 4 * me->vision; ++look) {
        int way = (look + turn) % 4, length = (1 + look / 4) * (way < 2 ? 1 : -1), dx = way % 2 * length,
            dy = length - dx;
        if (cell(occupied, dx, dy) || cell(sugar, dx, dy) <= best) continue;
        best = cell(sugar, dx, dy);
        me->wish[0] = dx, me->wish[1] = dy;
    }
    me->settled = !me->wish[0] && !me->wish[1];
    if (!me->settled) claim(0, cell_id(me->wish[0], me->wish[1]), 0);
}

PHASE(move) {
    tally(losers, !me->settled && !won(0));
    if (!won(0)) return;
    deposit(occupied, -1);
    for (int d = 0; d < DIM; ++d) me->position[d] += (real)me->wish[d];
    me->settled = -1;
}

PHASE(arrive) {
    if (me->settled < 0) deposit(occupied, me->settled = 1);
}

PHASE(eat) {
    me->wealth += cell(sugar);
    deposit(sugar, -cell(sugar));
    int burnt = min(me->metabolism, me->wealth);
    me->wealth -= burnt;
    tally(burnt, burnt);
    tally(wealth, me->wealth);
    if (me->wealth == 0) die();
}

CELL_PHASE(grow) {
    int room = max(me->capacity - me->sugar, 0), grown = min(param.growth, room);
    me->sugar += grown;
    me->occupied = 0;
    tally(grown, grown);
    tally(sugar, me->sugar);
}
