/* Wolves eat sheep, which eat grass, which grows back. A step costs each animal one unit of energy.
 * Shows kinds with their own fields, phases and counts, and a grid.
 *
 *     simgpu-mpi workload=agents model=wolf_sheep count_sheep=1500 count_wolf=200 box=100 steps=500
 */
#define DIM 2
#define FIELDS(F) F(int, energy)
#define WOLF_FIELDS(F) F(int, kills)
#define KINDS(K) K(sheep, NO_FIELDS) K(wolf, WOLF_FIELDS)
#define GRIDS(G) G(int, grass)
#define PARAMS(P)                                                  \
    P(real, reach, 0.8, "How near a wolf must come to a sheep.")   \
    P(int, regrowth, 20, "Steps until grass can be eaten again.")  \
    P(int, grass_energy, 4, "What a sheep gains from a cell.")     \
    P(int, sheep_energy, 20, "What a wolf gains from a sheep.")    \
    P(real, sheep_fertility, 0.04, "Chance of a lamb, each step.") \
    P(real, wolf_fertility, 0.05, "Chance of a cub, each step.")
#define TALLIES(T) T(energy) T(ripe) T(grazed) T(kills) T(eaten) T(energy_eaten)
#define PHASES(X) X(seek, param.reach) X(feed, 0) X(breed, 0) X(grow, 0)
#include <simgpu/agent.h>

enum { LIFE, MEAL }; /* the two slots for claims */

CELL_INIT {
    me->grass = below(2) ? param.regrowth : (int)below(param.regrowth);
}

INIT {
    for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
    me->energy = 1 + (int)below(2 * (int64_t)(me->kind == wolf ? param.sheep_energy : param.grass_energy));
}

OBSERVE {
    REQUIRE(me->energy > 0, "energy must be above 0");
    tally(energy, me->energy);
}

CELL_OBSERVE {
    tally(ripe, me->grass >= param.regrowth);
}

/* A sheep's key is its id, which it claims at the lowest priority: to lose is to be eaten. Cells have keys
 * below 0. */
PHASE(seek) {
    if (me->kind == sheep) {
        claim(LIFE, me->id, 0);
        if (cell(grass) >= param.regrowth) claim(MEAL, -1 - cell_id(), 0);
        return;
    }
    real nearest = param.reach * param.reach;
    FOR_NEAR_OF(sheep, other) {
        if (other->distance2 < nearest) claim(MEAL, other->id, 1);
        nearest = min(nearest, other->distance2);
    }
}

PHASE(feed) {
    if (won(MEAL) && me->kind == wolf) {
        me->energy += param.sheep_energy;
        ++me->kills;
        tally(kills, 1);
    } else if (won(MEAL)) {
        me->energy += param.grass_energy;
        deposit(grass, -cell(grass));
        tally(grazed, 1);
    }
    --me->energy;
    bool eaten = me->kind == sheep && !won(LIFE);
    tally(eaten, eaten);
    tally(energy_eaten, eaten ? me->energy : 0);
    if (eaten || me->energy == 0) die();
}

PHASE(breed) {
    real angle = (real)(2 * M_PI) * uniform();
    me->position[0] += cos(angle);
    me->position[1] += sin(angle);
    tally(energy, me->energy);
    if (me->energy < 2 || uniform() >= (me->kind == wolf ? param.wolf_fertility : param.sheep_fertility))
        return;
    Agent child = *me;
    child.energy = me->energy / 2;
    child.kills = 0;
    me->energy -= child.energy;
    spawn(child);
}

CELL_PHASE(grow) {
    me->grass = min(me->grass + 1, param.regrowth);
    tally(ripe, me->grass == param.regrowth);
}
