/* Radial functions and polynomials, one value at a time. */
#pragma once
#include "api/radial.h"
#include "math/kdtree.h"

FORMULA double matern_value(const double *table, double s) {
    if (s == 0 || !(s < power_of_two(MATERN_HIGH))) return s == 0;
    uint64_t bits = bits_of(s > power_of_two(MATERN_LOW) ? s : power_of_two(MATERN_LOW));
    const double *series = table + ((int64_t)(bits >> 50) - 4 * (int64_t)(1023 + MATERN_LOW)) * MATERN_TERMS;
    double x = (double)(int64_t)(bits & ((UINT64_C(1) << 50) - 1)) * 0x1p-49 - 1, now = 0, later = 0;
    for (int k = MATERN_TERMS - 1; k > 0; --k) {
        double next = 2 * x * now + (series[k] - later);
        later = now;
        now = next;
    }
    return x * now + (series[0] - later);
}

/* Of s = (epsilon r)². */
FORMULA double radial_value(Radial radial, const double *table, double s) {
    switch (radial) {
    case RADIAL_LINEAR: return -sqrt(s);
    case RADIAL_THIN_PLATE: return s > 0 ? s * log(s) / 2 : 0;
    case RADIAL_CUBIC: return s * sqrt(s);
    case RADIAL_QUINTIC: return -s * s * sqrt(s);
    case RADIAL_MULTIQUADRIC: return -sqrt(1 + s);
    case RADIAL_INVERSE_MULTIQUADRIC: return 1 / sqrt(1 + s);
    case RADIAL_INVERSE_QUADRATIC: return 1 / (1 + s);
    case RADIAL_GAUSSIAN: return exp(-s);
    case RADIAL_SPHERICAL: return s < 1 ? 1 - sqrt(s) * (1.5 - s / 2) : 0;
    case RADIAL_EXPONENTIAL: return exp(-sqrt(s));
    case RADIAL_MATERN: return matern_value(table, s);
    }
    return 0;
}

FORMULA double radial_at_zero(Radial radial) {
    return radial <= RADIAL_QUINTIC ? 0 : radial == RADIAL_MULTIQUADRIC ? -1 : 1;
}

FORMULA double radial_between(const Centres *centres, const double *a, const double *b) {
    return radial_value(centres->radial, centres->table,
                        centres->epsilon * centres->epsilon * squared_distance(centres->dimensions, a, b));
}

FORMULA const double *centre_at(const Centres *centres, int64_t index) {
    return centres->points + index * centres->width;
}

FORMULA double monomial_at(const Centres *centres, const double *frame, int monomial, const double *point) {
    double product = 1;
    for (int k = 0; k < centres->factor_count; ++k) {
        int64_t axis = centres->factors[monomial * centres->factor_count + k];
        if (axis >= 0) product *= (point[axis] - frame[2 * axis]) / frame[2 * axis + 1];
    }
    return product;
}

FORMULA void frame_axis(double low, double high, double *frame) {
    frame[0] = low / 2 + high / 2;
    frame[1] = high > low ? high / 2 - low / 2 : fmax(fabs(low), 1.0);
}

/* How much of a monomial, relative to its size, the rounding of the coordinates could make up. */
FORMULA double frame_noise(int dimensions, const double *frame) {
    double noise = 1e-11;
    for (int64_t axis = 0; axis < dimensions; ++axis)
        noise = fmax(noise, 2e-15 * fabs(frame[2 * axis]) / frame[2 * axis + 1]);
    return fmin(noise, 0.9);
}

FORMULA void add_trend(const RadialTrend *work, int64_t query) {
    for (int monomial = 0; monomial < work->centres.monomials; ++monomial) {
        double value = monomial_at(&work->centres, work->frame, monomial,
                                   work->queries.points + query * work->centres.width);
        if (!work->coefficients) work->out[monomial * work->queries.count + query] = value;
        for (int64_t c = 0; work->coefficients && c < work->columns; ++c)
            work->out[query * work->columns + c] +=
                value * work->coefficients[(int64_t)monomial * work->columns + c];
    }
}
