/* An epidemic among wandering people, who are susceptible, then ill, then recovered for good.
 * Shows tallies, and how `total` feeds a sum over everyone back to each agent.
 *
 *     simgpu-mpi workload=agents model=sir count=10000 box=80 steps=300
 *
 * With radius=0 nobody has neighbours and the population is well mixed, with R0 = mixing / recovery:
 *
 *     simgpu-mpi workload=agents model=sir count=100000 box=1 steps=150 radius=0 mixing=0.5 recovery=0.25
 */
#define DIM 2
#define FIELDS(F) F(int, state)
#define PARAMS(P)                                                                  \
    P(real, radius, 1, "Reach of an infection; 0 for none between neighbours.")    \
    P(real, risk, 0.1, "Chance of infection by each ill neighbour, each step.")    \
    P(real, mixing, 0, "Contacts an ill person has with anyone at all, per step.") \
    P(real, recovery, 0.1, "Chance of recovery, each step.")                       \
    P(real, stride, 0.2, "Standard deviation of a move along each axis.")          \
    P(int, first_ill, 10, "How many are ill at the start.")
#define TALLIES(T) T(susceptible) T(ill) T(recovered)
#define PHASES(X) X(live, param.radius)
#include <simgpu/agent.h>

enum { SUSCEPTIBLE, ILL, RECOVERED };

FN void report(CONTEXT, int state) {
    tally(susceptible, state == SUSCEPTIBLE);
    tally(ill, state == ILL);
    tally(recovered, state == RECOVERED);
}

INIT {
    for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
    me->state = me->id < param.first_ill ? ILL : SUSCEPTIBLE;
}

OBSERVE {
    REQUIRE(min(param.risk, param.recovery) >= 0 && max(param.risk, param.recovery) <= 1,
            "risk and recovery are chances, from 0 to 1");
    REQUIRE(param.mixing >= 0, "mixing must be 0 or more");
    REQUIRE(me->state >= SUSCEPTIBLE && me->state <= RECOVERED,
            "state must be 0, 1 or 2: susceptible, ill or recovered");
    report(PASS, me->state);
}

PHASE(live) {
    if (me->state == SUSCEPTIBLE) {
        /* total.ill is the last step's tally: the number ill as this step begins. */
        real escape = exp(-param.mixing * (real)total.ill / (real)population);
        FOR_NEAR(other) {
            if (other->state == ILL) escape *= 1 - param.risk;
        }
        if (uniform() >= escape) me->state = ILL;
    } else if (me->state == ILL && uniform() < param.recovery) {
        me->state = RECOVERED;
    }
    if (param.radius > 0) {
        for (int d = 0; d < DIM; ++d) me->position[d] += param.stride * normal();
    }
    report(PASS, me->state);
}
