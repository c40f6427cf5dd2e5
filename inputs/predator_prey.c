/* Predators eat prey, and both wander, breed and die.
 * Shows births and deaths, and how a claim lets two agents agree though each writes only to itself.
 *
 *     simgpu-mpi workload=agents model=predator_prey count=4000 box=60 steps=500
 */
#define DIM 2
#define FIELDS(F) F(int, predator)
#define PARAMS(P)                                                               \
    P(real, radius, 0.25, "Reach of a predator.")                               \
    P(real, stride, 0.5, "Standard deviation of a move along each axis.")       \
    P(real, fertility, 0.06, "Chance that uncrowded prey breeds, each step.")   \
    P(real, capacity, 4, "Prey in a unit of area at which they stop breeding.") \
    P(real, conversion, 0.3, "Chance that a predator breeds after a meal.")     \
    P(real, mortality, 0.04, "Chance that a predator dies, each step.")         \
    P(real, predator_share, 0.2, "Share of predators at the start.")
#define TALLIES(T) T(prey) T(predators) T(eaten) T(meals)
#define PHASES(X) X(hunt, param.radius) X(live, 0)
#include <simgpu/agent.h>

FN void report(CONTEXT, int predator, int heads) {
    tally(predators, predator ? heads : 0);
    tally(prey, predator ? 0 : heads);
}

INIT {
    for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
    me->predator = uniform() < param.predator_share;
}

/* eaten and meals count events, and so start at 0. */
OBSERVE {
    REQUIRE(me->predator == 0 || me->predator == 1, "predator must be 0 or 1");
    REQUIRE(param.capacity > 0, "capacity must be above 0");
    report(PASS, me->predator, 1);
}

/* The key is the prey's id. Prey claim themselves at the lowest priority: to lose is to be eaten. */
PHASE(hunt) {
    if (!me->predator) {
        claim(0, me->id, 0);
        return;
    }
    int64_t quarry = -1;
    real nearest = 0;
    FOR_NEAR(other) {
        if (!other->predator && (quarry < 0 || other->distance2 < nearest)) {
            quarry = other->id;
            nearest = other->distance2;
        }
    }
    if (quarry >= 0) claim(0, quarry, 1 / (1 + nearest)); /* the closest hunter wins */
}

PHASE(live) {
    bool dies;
    real breeding;
    if (me->predator) {
        dies = uniform() < param.mortality;
        breeding = won(0) ? param.conversion : 0;
        tally(meals, won(0));
    } else {
        dies = !won(0);
        breeding = param.fertility * (1 - (real)total.prey / (param.capacity * box[0] * box[1]));
        tally(eaten, dies);
    }
    if (dies) {
        die();
        return; /* die() alone would carry on */
    }
    bool breeds = uniform() < breeding;
    if (breeds) {
        Agent child = *me;
        spawn(child);
    }
    report(PASS, me->predator, 1 + breeds);
    for (int d = 0; d < DIM; ++d) me->position[d] += param.stride * normal();
}
