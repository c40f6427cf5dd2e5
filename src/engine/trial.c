#include "engine/trial.h"
#include "base/clock.h"
#include <math.h>

enum { RUNS = 4 }; /* the first pays for loading kernels and mapping pages */

bool trial_again(Trial *trial) {
    trial->status = team_wait(trial->alone);
    double now = clock_now();
    trial->seconds = trial->runs ? fmax(fmin(trial->seconds, now - trial->start), 1e-9) : INFINITY;
    trial->start = now;
    return trial->status == OK && trial->runs++ < RUNS;
}
