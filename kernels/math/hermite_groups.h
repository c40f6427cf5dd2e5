/* What the host's groups ask of Hermite's bodies, a body at a time. */
#pragma once
#include "math/hermite.h"

FORMULA bool comes_near(const HermiteStep *step, const Neighbour *other, int64_t centre, double radius) {
    int level = step->states[centre].level;
    double d[3], w[3], horizon = level < NO_LEVEL ? 2 * fabs(step->dt) * power_of_two(-level) : 0;
    for (int c = 0; c < 3; ++c) {
        d[c] = other->x[c] - step->bodies.position[3 * centre + c];
        w[c] = other->v[c] - step->bodies.velocity[3 * centre + c];
    }
    double closing = fabs(inner_product(d, w)), speed2 = square_of(w),
           time = closing >= horizon * speed2 ? horizon : closing / speed2,
           least = (square_of(d) - time * (2 * closing - time * speed2)) / (radius * radius),
           weight = other->mass > step->bodies.mass[centre] ? other->mass / step->bodies.mass[centre] : 1;
    return least * least * least < weight * weight;
}

SHARED_FORMULA void hermite_search_one(const HermiteSearch *work, int64_t i) {
    const HermiteStep *step = &work->step;
    HermiteBody state = step->states[i];
    if (state.level == DORMANT) return;
    Neighbour body = {(int32_t)i, state.level, state.tick == step->tick, step->bodies.mass[i], {0}, {0},
                      {0},        {0}};
    hermite_predicted(step, i, body.x, body.v);
    for (Neighbourhood *around = work->around; around < work->around + work->wanted; ++around) {
        if (around->body != i && !comes_near(step, &body, around->body, around->radius)) continue;
        for (int c = 0; c < 3; ++c) {
            body.j[c] = step->jerk[3 * i + c];
            body.a[c] = step->bodies.acceleration[3 * i + c] + time_since(step, i) * body.j[c];
        }
        int32_t slot = around->body == i ? -1 : atomic_add32(&around->count, 1);
        if (slot < NEIGHBOUR_LIMIT) *(slot < 0 ? &around->own : &around->near[slot]) = body;
    }
}

SHARED_FORMULA void hermite_change_one(const HermiteChanges *work, int64_t k) {
    const HermiteStep *step = &work->step;
    const HermiteChange *change = work->changes + k;
    int64_t i = change->body;
    HermiteBody *state = &step->states[i];
    double *x = step->bodies.position + 3 * i, *v = step->bodies.velocity + 3 * i;
    if (change->least_level >= 0) state->least_level = (int16_t)change->least_level;
    if (change->kind == CHANGE_NUDGE) {
        for (int c = 0; c < 3; ++c) {
            x[c] += change->x[c] - time_since(step, i) * change->v[c];
            v[c] += change->v[c];
        }
        hermite_set_level(step, state, (int)larger(state->level, state->least_level));
        return;
    }
    for (int c = 0; c < 3; ++c) x[c] = change->x[c], v[c] = change->v[c];
    step->bodies.mass[i] = change->mass;
    state->tick = step->tick;
    state->is_group = change->kind == CHANGE_TO_GROUP;
    hermite_set_level(step, state, change->kind == CHANGE_TO_DORMANT ? DORMANT : NO_LEVEL);
}
