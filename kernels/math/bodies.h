/* What the kernels of api/bodies.h do for one body. */
#pragma once
#include "api/bodies.h"
#include "math/atomic.h"
#include "math/digest.h"
#include "math/rows.h"

/* Raises `*best` to name this row, if its score is the highest so far. */
SHARED_FORMULA void offer_row(int64_t *best, double score, int64_t row) {
    int64_t bid = (int64_t)(bits_of(fabs(score)) >> ROW_BITS << ROW_BITS) | row;
    if (bid > *(volatile int64_t *)best) atomic_raise(best, bid);
}

SHARED_FORMULA void body_advance(const BodiesAdvance *step, int64_t i) {
    const double *a = step->bodies.acceleration + 3 * i;
    double *x = step->bodies.position + 3 * i, *v = step->bodies.velocity + 3 * i;
    if (isnan(a[0])) return;
    if (step->worst && step->bodies.mass[i] <= step->light) {
        double scale = fmax(v[0] * v[0] + v[1] * v[1] + v[2] * v[2], -step->bodies.potential[i]);
        if (scale > 0)
            offer_row(step->worst,
                      step->dt * step->dt * (a[0] * a[0] + a[1] * a[1] + a[2] * a[2]) / (24 * scale),
                      row_number(step->bodies.rows, i));
    }
    for (int c = 0; c < 3; ++c) {
        double speed = v[c];
        for (int kick = 0; kick < step->kicks; ++kick) speed += a[c] * (step->dt / 2);
        v[c] = speed;
        if (step->drift) x[c] += speed * step->dt;
    }
}

FORMULA void body_totals(const BodiesTotals *sum, int64_t i, double terms[TOTALS]) {
    const BodyColumns *bodies = &sum->bodies;
    const double *x = bodies->position + 3 * i, *v = bodies->velocity + 3 * i, m = bodies->mass[i];
    terms[TOTAL_KINETIC] = m * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) / 2;
    terms[TOTAL_MASS] = m;
    terms[TOTAL_POTENTIAL] = m * bodies->potential[i] / 2;
    terms[TOTAL_INNER] = 0;
    uint64_t checksum = bits_of(m);
    for (int c = 0; c < 3; ++c) {
        terms[TOTAL_INNER] += m * (v[c] - sum->drift[c]) * (v[c] - sum->drift[c]) / 2;
        checksum = digest_word(digest_word(checksum + bits_of(x[c]), c) + bits_of(v[c]), c);
        int next = (c + 1) % 3, last = (c + 2) % 3;
        terms[TOTAL_MOMENT + c] = m * x[c];
        terms[TOTAL_MOMENTUM + c] = m * v[c];
        terms[TOTAL_ANGULAR + c] = m * (x[next] * v[last] - x[last] * v[next]);
    }
    terms[TOTAL_CHECKSUM] = (double)(checksum >> 32 | UINT64_C(1) << 31);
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

FORMULA double rounding_offset(const BodiesRounding *work, const double *position, int axis) {
    return position[axis] - (work->origin ? work->origin[axis] : 0);
}

/* Veltkamp's splitting, which unlike a conversion works at any scale. */
FORMULA double rounded_offset(const BodiesRounding *work, const double *position, int axis) {
    double x = rounding_offset(work, position, axis), spread = x * (power_of_two(53 - work->bits) + 1);
    return spread - (spread - x);
}

/* At a distance R from a smooth system, R |φ| and R² |a| are about its G M. A neighbour raises them, and does
 * so the more, the more digits the pair has lost. */
SHARED_FORMULA void body_bid(const BodiesRounding *work, int64_t i) {
    const double *a = work->bodies.acceleration + 3 * i;
    double far = 0, force = fmax(fmax(fabs(a[0]), fabs(a[1])), fabs(a[2]));
    for (int c = 0; c < 3; ++c)
        far = fmax(far, fabs(rounding_offset(work, work->bodies.position + 3 * i, c)));
    double scores[2] = {work->bodies.potential ? far * work->bodies.potential[i] : far, far * force * far};
    int64_t row = row_number(work->bodies.rows, i);
    for (int k = 0; k < 2; ++k)
        offer_row(work->bids + k * work->buckets + row % work->buckets, scores[k], row);
}

/* Over the bodies `first`, `first` + `apart`, and so on. */
FORMULA void probe_sums(const BodiesRounding *work, int64_t probe, int64_t first, int64_t apart,
                        double sums[PROBE_SUMS]) {
    const double *place = work->probes + 3 * probe, softening2 = work->softening * work->softening;
    for (int64_t j = first; j < work->bodies.count; j += apart) {
        const double *source = work->bodies.position + 3 * j, mass = work->bodies.mass[j];
        double d[3], r2 = 0;
        for (int c = 0; c < 3; ++c) {
            d[c] = source[c] - place[c];
            r2 += d[c] * d[c];
        }
        if (!(mass > 0 && r2 > 0)) continue;
        double strength = mass / (r2 + softening2) / sqrt(r2 + softening2), rounded[3], rounded2 = softening2;
        for (int c = 0; c < 3; ++c) sums[PROBE_FORCE + c] += strength * d[c];
        if (!work->bits) continue;
        for (int c = 0; c < 3; ++c) {
            rounded[c] = rounded_offset(work, source, c) - rounded_offset(work, place, c);
            rounded2 += rounded[c] * rounded[c];
        }
        double felt = rounded2 > 0 ? mass / rounded2 / sqrt(rounded2) : 0;
        for (int c = 0; c < 3; ++c) sums[PROBE_ERROR + c] += felt * rounded[c] - strength * d[c];
        sums[PROBE_SIZES] += strength * sqrt(r2);
    }
}
