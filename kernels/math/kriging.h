/* The formulas of api/kriging.h. */
#pragma once
#include "api/kriging.h"
#include "math/atomic.h"
#include "math/digest.h"
#include "math/philox.h"

#define EARTH_RADIUS 6371.0088 /* the mean, in km */

/* Angles that differ by whole turns give the same bits, and right angles give 0. */
FORMULA double sine_of_degrees(double angle, int quarter_turns) {
    angle = fmod(angle, 360.0);
    double quarters = floor(angle / 90 + 0.5), rest = (angle - 90 * quarters) * (M_PI / 180);
    int quadrant = ((int)quarters + quarter_turns) & 3;
    double value = quadrant & 1 ? cos(rest) : sin(rest);
    return quadrant & 2 ? -value : value;
}

FORMULA void geometry_place(const Geometry *geometry, const double *point, double *out) {
    for (int axis = 0; axis < geometry->dimensions; ++axis) {
        out[axis] = geometry->sphere || geometry->stretched ? 0 : point[axis];
        for (int k = 0; geometry->stretched && k < geometry->given; ++k)
            out[axis] += geometry->axes[axis][k] * point[k];
        if (geometry->sphere)
            out[axis] += EARTH_RADIUS * sine_of_degrees(point[1], axis < 2) *
                         (axis < 2 ? sine_of_degrees(point[0], 1 - axis) : 1);
    }
}

SHARED_FORMULA void kriging_place_one(const KrigingPlace *work, int64_t k) {
    const Geometry *geometry = &work->geometry;
    const double *point = work->points + k * work->point_step;
    for (int c = 0; work->masked && c < geometry->drifts; ++c)
        for (int j = 0; j < work->masked && isnan(work->drift[k * work->drift_step + c]); ++j)
            work->out[k * work->masked + j] = NAN;
    if (work->masked) return;
    double *out = work->out + k * (geometry->dimensions + geometry->drifts);
    if (geometry->sphere && fabs(point[1]) > 90) raise_to(work->stray, work->count - k);
    geometry_place(geometry, point, out);
    for (int c = 0; c < geometry->drifts; ++c) {
        double drift = work->drift[k * work->drift_step + c];
        out[geometry->dimensions + c] = isnan(drift) ? 0 : drift;
    }
}

/* The spherical covariance has 3 J²(k / 2) of its spectrum in a unit of ln k, with Bessel's function of order
 * 3/2. The others are means of exp(−t r²), or for Matérn's family of exp(−r² / 4t), with t from a gamma
 * distribution. */
FORMULA void kriging_waves_one(const KrigingWaves *work, int64_t k) {
    enum { TAIL_WAVES = 16 };
    int64_t wave = k % WAVE_COUNT;
    Draws draws = {work->seed, (uint64_t)(work->first * WAVE_COUNT + k), 1 << 16};
    double step = (work->high - work->low) / WAVE_COUNT, direction[3], length2 = 0;
    double along = work->low + ((double)wave + draw_uniform(&draws)) * step, t = exp(along);
    for (int axis = 0; axis < 3; ++axis)
        direction[axis] = draw_normal(&draws), length2 += pow(direction[axis], 2);
    double share = step * exp(work->shape * along - t - work->log_gamma), scale = sqrt(2 * t);
    if (work->radial == RADIAL_GAUSSIAN) share = 1.0 / WAVE_COUNT, scale = M_SQRT2;
    if (work->radial >= RADIAL_EXPONENTIAL) scale = 1 / scale;
    if (work->radial == RADIAL_SPHERICAL) {
        share = step * 12 / (M_PI * t) * pow(sin(t / 2) / (t / 2) - cos(t / 2), 2);
        scale = t / sqrt(length2);
    }
    if ((work->radial == RADIAL_SPHERICAL ? WAVE_COUNT - 1 - wave : wave) < TAIL_WAVES)
        share += work->tail / TAIL_WAVES;
    share *= pow(work->widening, 3) * exp(-length2 * (pow(work->widening, 2) - 1) / 2);
    scale *= work->widening;
    PlaneWaves *waves = work->waves + k / WAVE_COUNT;
    for (int axis = 0; axis < 3; ++axis)
        waves->turns[axis][wave] = direction[axis] * scale * work->epsilon / (2 * M_PI);
    waves->phase[wave] = draw_uniform(&draws);
    waves->amplitude[wave] = sqrt(-2 * work->sill * share * log(1 - draw_uniform(&draws)));
}

FORMULA void kriging_point(const KrigingField *work, int64_t k, double point[3]) {
    for (int axis = 0; axis < 3; ++axis)
        point[axis] =
            axis < work->dimensions ? work->points.points[k % work->points.count * work->width + axis] : 0;
}

/* Measurements and queries at one place have their own noise. */
FORMULA void kriging_store(const KrigingField *work, int64_t k, const double point[3], double sum) {
    int64_t field = k / work->points.count, row = k % work->points.count;
    Draws draws = {work->seed, digest_word((uint64_t)(work->first + field), 3),
                   work->spread ? 2U << 16 : 3U << 16};
    for (int axis = 0; axis < 3; ++axis)
        draws.item += digest_word(bits_of(rint(point[axis] * work->fineness) + 0.0), axis);
    sum += sqrt(work->nugget * (work->spread ? work->spread[row] : 1)) * draw_normal(&draws);
    double *out = work->out + row * work->point_step + field * work->field_step;
    *out = work->measured ? work->measured[row] - sum : *out + sum;
}
