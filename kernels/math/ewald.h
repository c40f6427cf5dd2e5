/* The terms of api/ewald.h. Forces are as in add_body_force. */
#pragma once
#include "api/ewald.h"
#include "math/box.h"
#include "math/gravity.h"
#include "math/levels.h"
#include "math/scalar_law.h"

/* Near the source, the two terms of the waves' force would cancel, so their series takes over. */
SHARED_FORMULA void add_ewald_pair(double force[4], const double d[3], double size2, bool spline, double mass,
                                   double box, double alpha) {
    double r2 = square_of(d), x2 = alpha * alpha * r2,
           depth = M_2_SQRTPI * alpha * (1 - x2 / 3 + x2 * x2 / 10),
           pull = M_2_SQRTPI * alpha * alpha * alpha * (2.0 / 3 - x2 * 2 / 5 + x2 * x2 / 7);
    if (4 * r2 >= box * box) return;
    add_body_force(force, d, size2, spline, mass, true);
    if (x2 > 1e-4) {
        depth = erf(sqrt(x2)) / sqrt(r2);
        pull = (depth - M_2_SQRTPI * alpha * exp(-x2)) / r2;
    }
    for (int c = 0; c < 3; ++c) force[c] -= mass * pull * d[c];
    force[3] -= mass * depth;
}

FORMULA int wave_lines(const Waves *waves) {
    return (waves->most + 1) * (2 * waves->most + 1);
}

/* The waves (x, y, z) with z from `first` to `last`. */
typedef struct {
    int x, y, first, last;
    int64_t *sums; /* at z = 0 */
} WaveLine;

FORMULA WaveLine wave_line(const Waves *waves, int number) {
    int most = waves->most, side = 2 * most + 1, x = number / side, y = number % side - most,
        left = most * most - x * x - y * y;
    int last = left < 0 || (!x && y < 0) ? -1 : (int)sqrt((double)left);
    WaveLine line = {x, y, x || y ? -last : 1, last, waves->sums + 2 * ((int64_t)number * side + most)};
    return line;
}

/* exp(i k · x), along a line. */
typedef struct {
    double re, im, step_re, step_im;
} Phase;

FORMULA Phase phase_begin(const Waves *waves, WaveLine line, const double x[3]) {
    double unit = 2 * M_PI / waves->box, angle = unit * (line.x * x[0] + line.y * x[1] + line.first * x[2]);
    Phase phase = {cos(angle), sin(angle), cos(unit * x[2]), sin(unit * x[2])};
    return phase;
}

FORMULA void phase_next(Phase *phase) {
    double re = phase->re * phase->step_re - phase->im * phase->step_im;
    phase->im = phase->re * phase->step_im + phase->im * phase->step_re;
    phase->re = re;
}

SHARED_FORMULA void ewald_waves_one(const EwaldWaves *work, int64_t item) {
    const Waves *waves = &work->waves;
    WaveLine line = wave_line(waves, (int)(item % wave_lines(waves)));
    int64_t sums[2 * EWALD_MOST + 1][2] = {{0}}, first = item / wave_lines(waves) * work->run;
    int count = line.last - line.first + 1;
    for (int64_t i = first; count > 0 && i < smaller(first + work->run, work->bodies.count); ++i) {
        double mass = work->bodies.mass[i] * waves->weight;
        Phase phase = phase_begin(waves, line, work->bodies.position + 3 * i);
        for (int k = 0; k < count; ++k, phase_next(&phase)) {
            sums[k][0] += (int64_t)(mass * phase.re);
            sums[k][1] += (int64_t)(mass * phase.im);
        }
    }
    for (int64_t k = 0; k < count; ++k)
        for (int part = 0; part < 2; ++part)
            atomic_add(line.sums + 2 * (line.first + k) + part, sums[k][part]);
}

/* At a body of that mass, whose own share of the potential is taken out. The mean potential is 0. */
FORMULA void add_ewald_waves(double force[4], const Waves *waves, const double x[3], double mass) {
    double sums[4] = {0, 0, 0, 0}, box = waves->box, factor = 2 / (M_PI * box * waves->weight);
    for (int number = 0; number < wave_lines(waves); ++number) {
        WaveLine line = wave_line(waves, number);
        if (line.last < line.first) continue;
        double across = waves->gaussians[line.x] * waves->gaussians[line.y < 0 ? -line.y : line.y];
        Phase phase = phase_begin(waves, line, x);
        for (int64_t z = line.first; z <= line.last; ++z, phase_next(&phase)) {
            double size = across * waves->gaussians[z < 0 ? -z : z] /
                          (double)(line.x * line.x + line.y * line.y + z * z),
                   re = (double)line.sums[2 * z], im = (double)line.sums[2 * z + 1],
                   pull = size * (im * phase.re - re * phase.im);
            sums[0] += line.x * pull, sums[1] += line.y * pull, sums[2] += (double)z * pull;
            sums[3] += size * (re * phase.re + im * phase.im);
        }
    }
    for (int c = 0; c < 3; ++c) force[c] += factor * (2 * M_PI / box) * sums[c];
    force[3] += factor * sums[3] - M_PI * waves->mass / (waves->alpha * waves->alpha * box * box * box) -
                mass * M_2_SQRTPI * waves->alpha;
}

SHARED_FORMULA void ewald_forces_one(const EwaldForces *work, int64_t i) {
    const BodyColumns *bodies = &work->bodies, *sources = &work->sources;
    const Softening *softening = &work->softening;
    if (!body_is_active(bodies, i)) return;
    const double *x = bodies->position + 3 * i;
    double force[4] = {0, 0, 0, 0}, d[3], *a = bodies->acceleration + 3 * i;
    int64_t row = row_number(bodies->rows, i), own = softening_class(softening, bodies->type, i);
    for (int64_t j = 0; j < sources->count; ++j) {
        if (j == row || !(sources->mass[j] > 0)) continue;
        for (int c = 0; c < 3; ++c) d[c] = box_nearest(sources->position[3 * j + c] - x[c], work->waves.box);
        add_ewald_pair(
            force, d,
            softening_size2(softening, (int)larger(own, softening_class(softening, sources->type, j)), 0),
            softening->kernel == KERNEL_SPLINE, sources->mass[j], work->waves.box, work->waves.alpha);
    }
    add_ewald_waves(force, &work->waves, x, bodies->mass[i]);
    for (int c = 0; c < 3; ++c) force_add(a + c, work->G * force[c], work->adds);
    if (work->with_potential) force_add(bodies->potential + i, -work->G * force[3], work->adds);
    lower_to((int64_t *)work->fault, (int64_t)gravity_fault(a, work->evaluation, row));
}
