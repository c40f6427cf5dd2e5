/* Block steps: each is dt / 2^level. */
#pragma once
#include "api/bodies.h"
#include "math/portable.h"

FORMULA int64_t level_ticks(int level) {
    return INT64_C(1) << (DEEPEST_LEVEL - level);
}
FORMULA bool level_is_due(int level, int64_t tick) {
    return !tick || !(tick & (level_ticks(level) - 1));
}

/* The level of the longest steps that end at a tick. */
FORMULA int level_due_at(int64_t tick) {
    int level = 0;
    while (!level_is_due(level, tick)) ++level;
    return level;
}

/* The least level whose step is at most `wanted`; one past the floor if there is none. NaN, from 0 / 0, is no
 * limit. */
FORMULA int level_for(double dt, double wanted) {
    int level = 0;
    for (dt = fabs(dt); level <= DEEPEST_LEVEL && dt > wanted; dt /= 2) ++level;
    return level;
}

FORMULA bool body_is_active(const BodyColumns *bodies, int64_t i) {
    return !bodies->step_size || bodies->step_size[i] <= bodies->due;
}
