/* Finding the binaries of api/bodies.h, a body at a time. */
#pragma once
#include "api/bodies.h"
#include "math/atomic.h"
#include "math/law.h"

/* Of a relative orbit, with mu = G M. The semi-major axis is negative if it is not bound. */
typedef struct {
    double a, e, pericentre;
} Elements;

FORMULA Elements elements_of(double mu, const double x[3], const double v[3]) {
    double r = norm_of(x), closing = inner_product(x, v), runge[3], spin[3];
    for (int c = 0; c < 3; ++c) {
        runge[c] = ((square_of(v) - mu / r) * x[c] - closing * v[c]) / mu;
        spin[c] = x[(c + 1) % 3] * v[(c + 2) % 3] - x[(c + 2) % 3] * v[(c + 1) % 3];
    }
    Elements orbit = {1 / (2 / r - square_of(v) / mu), norm_of(runge),
                      square_of(spin) / mu / (1 + norm_of(runge))};
    return orbit;
}

/* It compares M² / r⁶ with no division. */
FORMULA void bodies_partners_one(const BodiesBinaries *work, int64_t k) {
    const double *position = work->bodies.position, *mass = work->bodies.mass;
    int64_t i = work->first + k;
    int32_t partner = -1;
    double best_mass2 = 0, best_r6 = 1;
    for (int32_t j = 0; mass[i] > 0 && j < work->bodies.count; ++j) {
        double d[3], both = mass[i] + mass[j];
        for (int c = 0; c < 3; ++c) d[c] = position[3 * j + c] - position[3 * i + c];
        double r2 = square_of(d), r6 = r2 * r2 * r2;
        if (both * both * best_r6 > best_mass2 * r6 && mass[j] > 0 && j != i)
            partner = j, best_mass2 = both * both, best_r6 = r6;
    }
    work->partners[i] = partner;
}

SHARED_FORMULA void bodies_binaries_one(const BodiesBinaries *work, int64_t i) {
    const BodyColumns *bodies = &work->bodies;
    int64_t j = work->partners[i];
    if (j < i || work->partners[j] != i) return;
    double x[3], v[3];
    for (int c = 0; c < 3; ++c) {
        x[c] = bodies->position[3 * j + c] - bodies->position[3 * i + c];
        v[c] = bodies->velocity[3 * j + c] - bodies->velocity[3 * i + c];
    }
    Elements orbit = elements_of(work->G * (bodies->mass[i] + bodies->mass[j]), x, v);
    Binary binary = {i, j, orbit.a, orbit.e};
    if (orbit.a > 0 && isfinite(orbit.a)) work->binaries[atomic_add32(work->listed, 1)] = binary;
}
