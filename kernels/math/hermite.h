/* The formulas of api/hermite.h for one body. They use only operations that round alike on every device,
 * since ranks of any kind must keep the same copies. */
#pragma once
#include "api/hermite.h"
#include "math/atomic.h"
#include "math/real.h"

FORMULA int64_t hermite_stride(int64_t sources) {
    return divide_up(larger(sources, 1), HERMITE_PADDING) * HERMITE_PADDING;
}

/* A body's sum is cut into segments of sources, which their number alone fixes. */
FORMULA int64_t hermite_segment(int64_t sources) {
    return larger(hermite_stride(sources / 128), 512);
}
FORMULA int64_t hermite_segments(int64_t sources) {
    return divide_up(hermite_stride(sources), hermite_segment(sources));
}

FORMULA int64_t level_ticks(int level) {
    return INT64_C(1) << (HERMITE_FLOOR - level);
}
FORMULA bool level_is_due(int level, int64_t tick) {
    return !tick || !(tick & (level_ticks(level) - 1));
}

FORMULA double hermite_softening2(const HermiteStep *step) {
    double softening = step->softening * power_of_two(step->length_shift);
    return softening * softening;
}

FORMULA double time_since(const HermiteStep *step, int64_t i) {
    return step->tick ? (double)(step->tick - step->states[i].tick) * power_of_two(-HERMITE_FLOOR) * step->dt
                      : 0;
}

FORMULA void pack_body(const HermiteStep *step, const double values[PACKED_LOW], void *to, int64_t first,
                       int64_t apart) {
    for (int row = 0; row < PACKED_LOW; ++row)
        set_real(step->precision, to, first + row * apart, values[row]);
    for (int c = 0; c < 3 && step->precision == F32; ++c)
        ((float *)to)[first + (PACKED_LOW + c) * apart] = (float)(values[c] - (float)values[c]);
}

/* Where a body is at the step's time, and how fast it moves. */
FORMULA void hermite_predicted(const HermiteStep *step, int64_t i, double position[3], double velocity[3]) {
    double h = time_since(step, i);
    for (int c = 0; c < 3; ++c) {
        double v = step->bodies.velocity[3 * i + c], a = step->bodies.acceleration[3 * i + c],
               j = step->jerk[3 * i + c];
        position[c] = step->bodies.position[3 * i + c] + h * (v + h / 2 * (a + h * (1.0 / 3) * j));
        velocity[c] = v + h * (a + h / 2 * j);
    }
}

/* For `i` below the number of bodies plus HERMITE_PADDING. Past the sources come massless ones, far from all.
 * Sums start at −0, which changes no bit of what is added to it. */
SHARED_FORMULA void hermite_predict_one(const HermiteStep *step, int64_t i) {
    int64_t stride = hermite_stride(step->sources), beyond = step->sources + i - step->bodies.count,
            place = -1;
    double values[PACKED_LOW] = {0x1p40, 0, 0, 0, 0, 0, 0};
    if (i >= step->bodies.count) {
        if (beyond < stride && step->packed) pack_body(step, values, step->packed, beyond, stride);
        return;
    }
    HermiteBody state = step->states[i];
    if (state.rank == step->rank && level_is_due(state.level, step->tick)) {
        place = atomic_add32(&step->tally->listed, 1);
        HermiteForce empty = {{-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0}, -0.0, i};
        step->forces[step->own.first + place] = empty;
    }
    if (!step->packed || (state.source < 0 && place < 0)) return;
    hermite_predicted(step, i, values + PACKED_POSITION, values + PACKED_VELOCITY);
    for (int c = 0; c < 3; ++c) {
        values[PACKED_POSITION + c] *= power_of_two(step->length_shift);
        values[PACKED_VELOCITY + c] *= power_of_two(step->speed_shift);
    }
    values[PACKED_MASS] = step->bodies.mass[i] * power_of_two(step->mass_shift);
    if (state.source >= 0) pack_body(step, values, step->packed, state.source, stride);
    if (place >= 0) pack_body(step, values, step->targets, place * PACKED_ROWS, 1);
}

/* These take the direct sum's packed units to real ones. */
FORMULA void hermite_add_sum(const HermiteStep *step, HermiteForce *force, int k, double sum) {
    int length = step->length_shift, shift = k < SUM_JERK         ? 2 * length
                                             : k < SUM_POTENTIAL  ? 3 * length - step->speed_shift
                                             : k == SUM_POTENTIAL ? length
                                                                  : 3 * length;
    force->sums[k] += ldexp(step->G * sum, shift - step->mass_shift);
}
FORMULA void hermite_add_noise(const HermiteStep *step, HermiteForce *force, double potential, double tide) {
    force->noise += ldexp(step->G * sqrt(potential * tide),
                          2 * step->length_shift - step->mass_shift + (step->precision == F32 ? -17 : -44));
}

FORMULA double norm_of(const double v[3]) {
    return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

/* The least level whose step is at most `wanted`; one past the floor if there is none. NaN, from 0 / 0, is no
 * limit. */
FORMULA int level_for(double dt, double wanted) {
    int level = 0;
    for (; level <= HERMITE_FLOOR && dt > wanted; dt /= 2) ++level;
    return level;
}

/* Aarseth's criterion, from the derivatives at the end of the cubic that joins both ends of a step. */
FORMULA double aarseth_step(double eta, double h, double noise, const double *a0, const double *j0,
                            const double a1[3], const double j1[3]) {
    double snap[3], crackle[3]; /* times h² and h³ */
    for (int c = 0; c < 3; ++c) {
        crackle[c] = 12 * (a0[c] - a1[c]) + 6 * h * (j0[c] + j1[c]);
        snap[c] = 6 * (a0[c] - a1[c]) + h * (2 * j0[c] + 4 * j1[c]);
    }
    double a = norm_of(a1) + noise / eta, j = h * norm_of(j1), s = norm_of(snap);
    return h * sqrt(eta * (a * s + j * j) / (j * norm_of(crackle) + s * s));
}

/* With no higher derivatives yet, a part of the time to fall or to pass. The sums measure the separate
 * forces, so this is sound where they cancel. */
FORMULA double first_step(double eta, double potential, double tide, const double jerk[3]) {
    return sqrt(eta) / 8 * fmin(1 / sqrt(tide), sqrt(potential) * sqrt(tide) / norm_of(jerk));
}

FORMULA void correct_state(const HermiteStep *step, int64_t i, double h, const double a1[3],
                           const double j1[3]) {
    for (int c = 0; c < 3; ++c) {
        double v0 = step->bodies.velocity[3 * i + c], a0 = step->bodies.acceleration[3 * i + c],
               j0 = step->jerk[3 * i + c];
        double v1 = v0 + h * ((a0 + a1[c]) / 2 + h * (1.0 / 12) * (j0 - j1[c]));
        step->bodies.position[3 * i + c] +=
            h * ((v0 + v1) / 2 + h * ((a0 - a1[c]) / 10 + h * (1.0 / 120) * (j0 + j1[c])));
        step->bodies.velocity[3 * i + c] = v1;
    }
}

SHARED_FORMULA void hermite_correct_one(const HermiteStep *step, int64_t k) {
    const HermiteForce force = step->forces[k];
    const double *a = force.sums + SUM_ACCELERATION, *j = force.sums + SUM_JERK;
    int64_t i = force.body;
    HermiteBody *state = &step->states[i];
    int level = state->level;
    double h = time_since(step, i);
    bool finite = isfinite(a[0] + a[1] + a[2] + j[0] + j[1] + j[2]);
    if (finite && step->tick) {
        int wanted =
            level_for(step->dt, aarseth_step(step->eta, h, force.noise, step->bodies.acceleration + 3 * i,
                                             step->jerk + 3 * i, a, j));
        level = wanted >= level ? wanted : level - level_is_due(level - 1, step->tick);
        correct_state(step, i, h, a, j);
    } else if (finite) {
        step->bodies.potential[i] = 0 - force.sums[SUM_POTENTIAL];
        if (level == NO_LEVEL)
            level = level_for(step->dt,
                              first_step(step->eta, force.sums[SUM_POTENTIAL], force.sums[SUM_TIDE], j));
    }
    if (k == 0) step->tally->listed = 0;
    if (!finite || level > HERMITE_FLOOR) {
        atomic_raise(&step->tally->fault, 2 * (step->bodies.count - i) + !finite);
        return;
    }
    for (int c = 0; c < 3; ++c) {
        step->bodies.acceleration[3 * i + c] = a[c];
        step->jerk[3 * i + c] = j[c];
    }
    int32_t *counts = step->tally->counts + (int64_t)state->rank * HERMITE_LEVELS;
    if (level != state->level && state->level != NO_LEVEL) atomic_add32(counts + state->level, -1);
    if (level != state->level) atomic_add32(counts + level, 1);
    state->level = level;
    state->tick = step->tick % level_ticks(0);
}
