/* What the kernels of api/bodies.h do for one body. */
#pragma once
#include "api/bodies.h"
#include "math/portable.h"

FORMULA void body_advance(const BodiesAdvance *step, int64_t i) {
    const double *a = step->bodies.acceleration + 3 * i;
    double *x = step->bodies.position + 3 * i, *v = step->bodies.velocity + 3 * i;
    if (isnan(a[0])) return;
    for (int c = 0; c < 3; ++c) {
        double speed = v[c];
        for (int kick = 0; kick < step->kicks; ++kick) speed += a[c] * (step->dt / 2);
        v[c] = speed;
        if (step->drift) x[c] += speed * step->dt;
    }
}

FORMULA void body_totals(const BodyColumns *bodies, int64_t i, double terms[TOTALS]) {
    const double *x = bodies->position + 3 * i, *v = bodies->velocity + 3 * i, m = bodies->mass[i];
    terms[TOTAL_KINETIC] = m * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) / 2;
    terms[TOTAL_MASS] = m;
    terms[TOTAL_POTENTIAL] = m * bodies->potential[i] / 2;
    for (int c = 0; c < 3; ++c) {
        int next = (c + 1) % 3, last = (c + 2) % 3;
        terms[TOTAL_MOMENT + c] = m * x[c];
        terms[TOTAL_MOMENTUM + c] = m * v[c];
        terms[TOTAL_ANGULAR + c] = m * (x[next] * v[last] - x[last] * v[next]);
    }
}

/* The body's place in `bins`, or −1. */
FORMULA int body_shell(const BodiesShells *work, int64_t i, int64_t *weight) {
    double distance2 = 0;
    for (int c = 0; c < 3; ++c)
        distance2 += (work->bodies.position[3 * i + c] - work->centre[c]) *
                     (work->bodies.position[3 * i + c] - work->centre[c]);
    uint64_t digits = bits_of(distance2) >> work->shift;
    *weight = (int64_t)(work->bodies.mass[i] * work->weight);
    for (int row = 0; row < RADII; ++row)
        if (digits >> SHELL_BITS == work->prefixes[row]) return row * SHELL_BINS + (int)(digits % SHELL_BINS);
    return -1;
}
