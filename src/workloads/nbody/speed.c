#include "workloads/nbody/speed.h"
#include "engine/trial.h"
#include "math/philox.h"
#include "workloads/nbody/system.h"

/* The best of a few evaluations of random bodies, by the first method. */
static Status time_trial(Team *alone, int precision, int64_t count, double *seconds) {
    NbodyConfig config = {.G = 1, .softening = 0.01, .precision = precision};
    BodySystem system = {.config = &config,
                         .masses = {.sources = count},
                         .force_count = 1,
                         .forces = {{.kind = nbody_forces[0]}},
                         .gives = GIVES_ACCELERATION,
                         .team = alone,
                         .set = {.fields = nbody_arrays, .field_count = NBODY_ARRAYS}};
    double *values = NULL;
    TRY(POOL_ALLOCATE(&alone->pool, values, 3 * count));
    Draws draws = {0};
    for (int64_t k = 0; k < 3 * count; ++k) values[k] = 1 + draw_uniform(&draws);
    TRY(fields_allocate(&system.set, alone, count));
    TRY(fields_put(&system.set, POSITION, system.set.rows, values));
    TRY(fields_put(&system.set, MASS, system.set.rows, values));
    system.columns = system_columns(&system.set);
    TRY(forces_allocate(&system));
    TRY(forces_load(&system));
    Trial trial = {.alone = alone};
    while (trial_again(&trial)) TRY(forces_evaluate(&system, GIVES_ACCELERATION));
    *seconds = trial.seconds;
    device_release_all(alone->device);
    return trial.status;
}

Status nbody_measure(const void *state, const Plan *plan, Team *alone, double *speed) {
    int64_t bodies = (int64_t)fmax(sqrt(plan->effort), 1);
    for (int64_t count = smaller(bodies, 1024);; count = smaller(bodies, 2 * count)) {
        double seconds = 0;
        TRY(time_trial(alone, ((const NbodyConfig *)state)->precision, count, &seconds));
        *speed = (double)count * (double)count / seconds;
        if (count == bodies || seconds > 2e-3) return OK;
    }
}
