/* Radial functions, polynomials and the search for neighbours, one value at a time. */
#pragma once
#include "api/radial.h"
#include "math/portable.h"

/* Of s = (epsilon r)². */
FORMULA double radial_value(Radial radial, double s) {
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
    }
    return 0;
}

FORMULA double squared_distance(int dimensions, const double *a, const double *b) {
    double sum = 0;
    for (int axis = 0; axis < dimensions; ++axis) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sum;
}

FORMULA double radial_between(const Centres *centres, const double *a, const double *b) {
    return radial_value(centres->radial,
                        centres->epsilon * centres->epsilon * squared_distance(centres->dimensions, a, b));
}

FORMULA const double *centre_at(const Centres *centres, int64_t index) {
    return centres->points + index * centres->dimensions;
}

FORMULA double monomial_at(const Centres *centres, const double *frame, int monomial, const double *point) {
    double product = 1;
    for (int k = 0; k < centres->degree; ++k) {
        int64_t axis = centres->factors[monomial * centres->degree + k];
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
                                   work->queries.points + query * work->centres.dimensions);
        for (int64_t c = 0; c < work->columns; ++c)
            work->out[query * work->columns + c] +=
                value * work->coefficients[(int64_t)monomial * work->columns + c];
    }
}

/* The set is a heap with the farthest on top, which this replaces. */
FORMULA void replace_farthest(int32_t *set, double *distances, int size, int32_t centre, double distance) {
    int at = 0;
    for (int child = 1; child < size; at = child, child = 2 * at + 1) {
        if (child + 1 < size && distances[child + 1] > distances[child]) ++child;
        if (distances[child] <= distance) break;
        set[at] = set[child];
        distances[at] = distances[child];
    }
    set[at] = centre;
    distances[at] = distance;
}

FORMULA void search_nearest(const RadialSearch *work, int64_t query) {
    const Centres *centres = &work->centres;
    const double *point = work->queries.points + query * centres->dimensions;
    int32_t *set = work->sets + query * work->pitch;
    double *distances = work->distances + query * work->pitch;
    for (int k = 0; k < work->size; ++k) distances[k] = INFINITY;
    int64_t end = work->first < 0 ? centres->count : work->first + query;
    struct {
        int64_t node;
        double distance;
    } waiting[32] = {{0, 0}};
    for (int depth = 1; depth--;) {
        if (waiting[depth].distance >= distances[0]) continue;
        for (int64_t node = waiting[depth].node; node < end;) {
            double distance = squared_distance(centres->dimensions, point, centre_at(centres, node));
            if (distance < distances[0])
                replace_farthest(set, distances, work->size, (int32_t)node, distance);
            double beyond = point[work->planes[node].axis] - work->planes[node].place;
            waiting[depth].node = 2 * node + (beyond < 0 ? 2 : 1);
            waiting[depth++].distance = beyond * beyond;
            node = 2 * node + (beyond < 0 ? 1 : 2);
        }
    }
}
