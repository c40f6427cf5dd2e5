/* Boids: each bird steers toward its neighbours, along with them, and clear of the closest.
 * Shows how to read a neighbour's fields, and a helper function.
 *
 *     simgpu-mpi workload=agents model=boids count=2000 box=40 steps=400 frame_every=20
 */
#define DIM 2
#define FIELDS(F) F(real, vx) F(real, vy)
#define PARAMS(P)                                                  \
    P(real, radius, 1.5, "How far a bird sees.")                   \
    P(real, elbow_room, 0.4, "Birds closer than this veer apart.") \
    P(real, speed, 0.2, "Distance flown in a step.")               \
    P(real, cohesion, 0.01, "Pull toward the neighbours' centre.") \
    P(real, alignment, 0.3, "Pull toward their mean velocity.")    \
    P(real, separation, 0.1, "Push from each bird that is too close.")
#define TALLIES(T) T(vx) T(vy) /* their length over count * speed is 1 when all fly one way */
#define PHASES(X) X(fly, param.radius)
#include <simgpu/agent.h>

/* CONTEXT lets a helper use param, tally and the rest. The caller hands it over with PASS. */
FN void head_for(CONTEXT, Agent *me, real x, real y) {
    real length = sqrt(x * x + y * y);
    if (length > 0) {
        me->vx = param.speed * x / length;
        me->vy = param.speed * y / length;
    }
}

FN void report(CONTEXT, const Agent *me) {
    tally(vx, me->vx);
    tally(vy, me->vy);
}

INIT {
    for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
    real angle = 2 * (real)M_PI * uniform();
    head_for(PASS, me, cos(angle), sin(angle));
}

OBSERVE {
    report(PASS, me);
}

PHASE(fly) {
    real flock_x = 0, flock_y = 0, away_x = 0, away_y = 0;
    int seen = 0;
    FOR_NEAR(other) {
        /* offset is right across a periodic edge, where a difference of positions is not. */
        flock_x += param.cohesion * other->offset[0] + param.alignment * (other->vx - me->vx);
        flock_y += param.cohesion * other->offset[1] + param.alignment * (other->vy - me->vy);
        if (other->distance2 < param.elbow_room * param.elbow_room) {
            away_x -= param.separation * other->offset[0];
            away_y -= param.separation * other->offset[1];
        }
        ++seen;
    }
    real share = 1 / (real)max(seen, 1);
    head_for(PASS, me, me->vx + share * flock_x + away_x, me->vy + share * flock_y + away_y);
    me->position[0] += me->vx;
    me->position[1] += me->vy;
    report(PASS, me);
}
