/* An epidemic on a network of contacts, until nobody is ill.
 * Shows links, and a run that stops by itself.
 *
 *     simgpu-mpi workload=agents model=contagion edges=contacts.csv:a,b count=1000 steps=500
 */
#define DIM 0
#define FIELDS(F) F(int, state)
#define PARAMS(P)                                                             \
    P(real, risk, 0.1, "Chance of infection by each ill contact, each step.") \
    P(real, recovery, 0.1, "Chance of recovery, each step.")                  \
    P(int, first_ill, 10, "Those with ids below this are ill at the start.")
#define TALLIES(T) T(susceptible) T(ill) T(recovered)
#define PHASES(X) X(meet, 0)
#include <simgpu/agent.h>

enum { SUSCEPTIBLE, ILL, RECOVERED };

FN void report(CONTEXT, int state) {
    tally(susceptible, state == SUSCEPTIBLE);
    tally(ill, state == ILL);
    tally(recovered, state == RECOVERED);
}

INIT {
    me->state = me->id < param.first_ill ? ILL : SUSCEPTIBLE;
}

OBSERVE {
    REQUIRE(min(param.risk, param.recovery) >= 0 && max(param.risk, param.recovery) <= 1,
            "risk and recovery are chances, from 0 to 1");
    REQUIRE(me->state >= SUSCEPTIBLE && me->state <= RECOVERED,
            "state must be 0, 1 or 2: susceptible, ill or recovered");
    report(PASS, me->state);
}

PHASE(meet) {
    if (me->state == SUSCEPTIBLE) {
        real escape = 1;
        FOR_LINKED(other) {
            if (other->state == ILL) escape *= 1 - param.risk;
        }
        if (uniform() >= escape) me->state = ILL;
    } else if (me->state == ILL && uniform() < param.recovery) {
        me->state = RECOVERED;
    }
    report(PASS, me->state);
}

STOP_WHEN(total.ill == 0);
