/* The formulas of api/hermite.h for one body. They use only operations that round alike on every device,
 * since ranks of any kind must keep the same copies. */
#pragma once
#include "api/hermite.h"
#include "math/atomic.h"
#include "math/law.h"
#include "math/levels.h"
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

FORMULA bool hermite_moves(const HermiteStep *step) {
    return step->tick && !step->renews;
}
FORMULA bool hermite_is_active(const HermiteStep *step, int level) {
    return step->renews ? level == NO_LEVEL
           : step->tick ? level < NO_LEVEL && level_is_due(level, step->tick)
                        : level < DORMANT;
}

FORMULA double time_since(const HermiteStep *step, int64_t i) {
    return step->tick ? (double)(step->tick - step->states[i].tick) * power_of_two(-DEEPEST_LEVEL) * step->dt
                      : 0;
}

FORMULA void pack_body(const HermiteStep *step, const double values[PACKED_LOW], double size2, void *to,
                       int64_t first, int64_t apart) {
    for (int row = 0; row < PACKED_LOW; ++row)
        set_real(step->precision, to, first + row * apart, values[row]);
    for (int c = 0; c < 3 && step->precision == F32; ++c)
        ((float *)to)[first + (PACKED_LOW + c) * apart] = (float)(values[c] - (float)values[c]);
    if (pair_law_of(&step->softening) != ONE_PLUMMER)
        set_real(step->precision, to, first + PACKED_SIZE * apart, size2);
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
        if (beyond < stride && step->packed) pack_body(step, values, 0, step->packed, beyond, stride);
        return;
    }
    HermiteBody state = step->states[i];
    if (i == 0) step->tally->watched = 0;
    if (state.rank == step->rank && hermite_is_active(step, state.level)) {
        place = atomic_add32(&step->tally->listed, 1);
        HermiteForce empty = {{-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0}, -0.0, i, 0, 0, 0, 0};
        step->forces[step->own.first + place] = empty;
    }
    if (!step->packed || (state.source < 0 && place < 0)) return;
    if (state.level == DORMANT) {
        pack_body(step, values, 0, step->packed, state.source, stride);
        return;
    }
    double size2 = softening_size2(&step->softening, softening_class(&step->softening, step->bodies.type, i),
                                   step->length_shift);
    hermite_predicted(step, i, values + PACKED_POSITION, values + PACKED_VELOCITY);
    for (int c = 0; c < 3; ++c) {
        values[PACKED_POSITION + c] *= power_of_two(step->length_shift);
        values[PACKED_VELOCITY + c] *= power_of_two(step->speed_shift);
    }
    values[PACKED_MASS] = step->bodies.mass[i] * power_of_two(step->mass_shift);
    if (state.source >= 0) pack_body(step, values, size2, step->packed, state.source, stride);
    if (place >= 0) pack_body(step, values, size2, step->targets, place * PACKED_ROWS, 1);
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

/* Aarseth's criterion, from the derivatives at the end of the cubic that joins both ends of a step. */
FORMULA double aarseth_step(double eta, double h, double noise, const double *a0, const double *j0,
                            const double a1[3], const double j1[3]) {
    double snap[3], crackle[3]; /* times h² and h³ */
    for (int c = 0; c < 3; ++c) {
        crackle[c] = 12 * (a0[c] - a1[c]) + 6 * h * (j0[c] + j1[c]);
        snap[c] = 6 * (a0[c] - a1[c]) + h * (2 * j0[c] + 4 * j1[c]);
    }
    double a = norm_of(a1) + noise / eta, j = fabs(h) * norm_of(j1), s = norm_of(snap);
    return fabs(h) * sqrt(eta * (a * s + j * j) / (j * norm_of(crackle) + s * s));
}

/* The rounding of a body's place shows in its force too, far from the origin. */
FORMULA double noise_of(const HermiteStep *step, const HermiteForce *force) {
    return force->noise + 0x1p-46 * norm_of(step->bodies.position + 3 * force->body) * force->sums[SUM_TIDE];
}

/* A host's strong, smooth pull would lengthen the steps of a cluster's stars, so their own forces are judged
 * alone too. */
FORMULA double inner_step(const HermiteExternal *work, const HermiteForce *force) {
    const HermiteStep *step = &work->step;
    int64_t i = force->body;
    ExternalForce before =
        external_at(&work->external, step->bodies.position + 3 * i, step->bodies.velocity + 3 * i, WITH_JERK);
    for (int c = 0; c < 3; ++c) {
        before.acceleration[c] = step->bodies.acceleration[3 * i + c] - before.acceleration[c];
        before.jerk[c] = step->jerk[3 * i + c] - before.jerk[c];
    }
    return aarseth_step(step->eta, time_since(step, i),
                        noise_of(step, force) + 0x1p-10 * step->eta * force->outer_force, before.acceleration,
                        before.jerk, force->sums + SUM_ACCELERATION, force->sums + SUM_JERK);
}

FORMULA void hermite_external_one(const HermiteExternal *work, int64_t k) {
    HermiteForce *force = &work->step.forces[work->step.own.first + k];
    double x[3], v[3];
    hermite_predicted(&work->step, force->body, x, v);
    ExternalForce outer = external_at(&work->external, x, v, WITH_POTENTIAL | WITH_JERK);
    force->outer_potential = outer.potential;
    force->outer_tide = outer.tide;
    force->outer_force =
        norm_of(outer.acceleration) + (outer.tide > 0 ? norm_of(outer.jerk) / sqrt(outer.tide) : 0);
    force->noise += 0x1p-44 * force->outer_force;
    if (hermite_moves(&work->step) && force->sums[SUM_TIDE] > 0) force->inner_step = inner_step(work, force);
    for (int c = 0; c < 3; ++c) {
        force->sums[SUM_ACCELERATION + c] += outer.acceleration[c];
        force->sums[SUM_JERK + c] += outer.jerk[c];
    }
}

/* With no higher derivatives yet, a part of the time to fall or to pass. The sums measure the separate
 * forces, so this is sound where they cancel. */
FORMULA double first_step(double eta, const HermiteForce *force) {
    double tide = force->sums[SUM_TIDE],
           size = sqrt(force->sums[SUM_POTENTIAL]) * sqrt(tide) + force->outer_force;
    return sqrt(eta) / 8 * fmin(1 / sqrt(tide + force->outer_tide), size / norm_of(force->sums + SUM_JERK));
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

SHARED_FORMULA void hermite_set_level(const HermiteStep *step, HermiteBody *state, int level) {
    if (level == state->level) return;
    int32_t *counts = step->tally->counts + (int64_t)state->rank * HERMITE_LEVELS;
    atomic_add32(counts + state->level, -1);
    atomic_add32(counts + level, 1);
    state->level = (int16_t)level;
}

/* A single body is looked at on every fourth of its steps. */
FORMULA bool is_watched(const HermiteStep *step, const HermiteForce *force, const HermiteBody *state) {
    if (step->renews) return false;
    return state->is_group || (force->sums[SUM_TIDE] > step->close_tide && state->source >= 0 &&
                               level_is_due((int)larger(state->level - 2, 0), step->tick));
}

SHARED_FORMULA void hermite_correct_one(const HermiteStep *step, int64_t k) {
    const HermiteForce force = step->forces[k];
    const double *a = force.sums + SUM_ACCELERATION, *j = force.sums + SUM_JERK;
    int64_t i = force.body;
    HermiteBody *state = &step->states[i];
    int level = state->level;
    double h = time_since(step, i);
    bool finite = isfinite(a[0] + a[1] + a[2] + j[0] + j[1] + j[2]);
    if (finite && hermite_moves(step)) {
        double longest = aarseth_step(step->eta, h, noise_of(step, &force), step->bodies.acceleration + 3 * i,
                                      step->jerk + 3 * i, a, j);
        int wanted = level_for(step->dt, force.inner_step > 0 ? fmin(longest, force.inner_step) : longest);
        level = wanted >= level ? wanted : level - level_is_due(level - 1, step->tick);
        correct_state(step, i, h, a, j);
    } else if (finite) {
        step->bodies.potential[i] = force.outer_potential - force.sums[SUM_POTENTIAL];
        if (level == NO_LEVEL)
            level = (int)larger(level_for(step->dt, first_step(step->eta, &force)), level_due_at(step->tick));
        /* It may yet be taken into a group. */
        if (isfinite(step->close_tide)) level = (int)smaller(level, DEEPEST_LEVEL);
    }
    if (k == 0) step->tally->listed = 0;
    if (!finite || level > DEEPEST_LEVEL) {
        atomic_raise(&step->tally->fault, 2 * (step->bodies.count - i) + !finite);
        return;
    }
    for (int c = 0; c < 3; ++c) {
        step->bodies.acceleration[3 * i + c] = a[c];
        step->jerk[3 * i + c] = j[c];
    }
    hermite_set_level(step, state, (int)larger(level, state->least_level));
    state->tick = step->tick % level_ticks(0);
    if (is_watched(step, &force, state)) step->watched[atomic_add32(&step->tally->watched, 1)] = (int32_t)i;
}
