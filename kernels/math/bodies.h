/* What the kernels of api/bodies.h do for one body. */
#pragma once
#include "api/bodies.h"
#include "math/atomic.h"
#include "math/digest.h"
#include "math/ewald.h"
#include "math/gravity.h"
#include "math/levels.h"
#include "math/scalar_law.h"

/* Raises `*best` to name this row, if its score is the highest so far. */
SHARED_FORMULA void offer_row(int64_t *best, double score, int64_t row) {
    int64_t bid = (int64_t)(bits_of(fabs(score)) >> ROW_BITS << ROW_BITS) | row;
    raise_to(best, bid);
}

SHARED_FORMULA void body_advance(const BodiesAdvance *step, int64_t i) {
    const double *a = step->bodies.acceleration + 3 * i;
    double *x = step->bodies.position + 3 * i, *v = step->bodies.velocity + 3 * i;
    if (step->kicks && isnan(a[0])) return;
    if (step->worst && step->bodies.mass[i] <= step->light) {
        double scale = fmax(v[0] * v[0] + v[1] * v[1] + v[2] * v[2], -step->bodies.potential[i]);
        if (scale > 0)
            offer_row(step->worst,
                      step->dt * step->dt * (a[0] * a[0] + a[1] * a[1] + a[2] * a[2]) / (24 * scale),
                      row_number(step->bodies.rows, i));
    }
    for (int c = 0; c < 3; ++c) {
        double speed = step->stretch != 0 ? v[c] * step->stretch : v[c];
        for (int kick = 0; kick < step->kicks; ++kick) speed += a[c] * (step->dt / 2);
        v[c] = speed;
        double place = step->drift ? x[c] + speed * step->dt : x[c];
        bool outside = step->box > 0 && (place < -step->slack || place >= step->box + step->slack);
        if (step->drift || outside) x[c] = outside ? box_wrap(place, step->box) : place;
    }
}

/* GADGET's criterion (Springel 2005). Returns whether the body is active. */
SHARED_FORMULA bool body_kick(const BodiesKick *work, int64_t i) {
    const BodyColumns *bodies = &work->bodies;
    if (!body_is_active(bodies, i)) return false;
    double a[3], slow[3];
    for (int c = 0; c < 3; ++c)
        a[c] = bodies->acceleration[3 * i + c] - (slow[c] = work->slow ? work->slow[3 * i + c] : 0);
    double *v = bodies->velocity + 3 * i, force = norm_of(a),
           length = work->softening.lengths[softening_class(&work->softening, bodies->type, i)];
    int level = level_for(work->dt, fmin(sqrt(2 * work->eta * length / force), bodies->due));
    raise_to(work->tallies + KICK_DEEPEST, isnan(force) ? DEEPEST_LEVEL + 1 : level);
    if (level > DEEPEST_LEVEL) raise_to(work->tallies + KICK_STALLED, row_number(bodies->rows, i) + 1);
    if (isnan(force) || level > DEEPEST_LEVEL) return true;
    int ended = work->ends ? level_for(work->dt, work->step_size[i]) : 0;
    for (int c = 0; c < 3; ++c) {
        if (work->ends) v[c] += a[c] * work->closing[ended];
        if (work->begins) v[c] += a[c] * work->opening[level];
        if (work->slow && (work->ends || work->begins))
            v[c] += slow[c] * (work->ends ? work->closing[0] : work->opening[0]);
    }
    work->step_size[i] = fabs(work->dt) * power_of_two(-level);
    return true;
}

SHARED_FORMULA void bodies_external_one(const BodiesExternal *work, int64_t i) {
    const BodyColumns *bodies = &work->bodies;
    if (!body_is_active(bodies, i)) return;
    double *a = bodies->acceleration + 3 * i;
    ExternalForce force = external_at(&work->external, bodies->position + 3 * i, NULL,
                                      work->with_potential ? WITH_POTENTIAL : 0);
    for (int c = 0; c < 3; ++c) a[c] += force.acceleration[c];
    if (work->with_potential) bodies->potential[i] += force.potential;
    uint64_t fault = gravity_fault(a, work->evaluation, row_number(bodies->rows, i));
    if (fault != GRAVITY_NO_FAULT) atomic_lower((int64_t *)work->fault, (int64_t)fault);
}

FORMULA void body_motion(const ExternalForce *outer, double m, const double *v, const double *a,
                         double terms[TOTALS]) {
    double own[3] = {a[0] - outer->acceleration[0], a[1] - outer->acceleration[1],
                     a[2] - outer->acceleration[2]};
    for (int k = MOTION_TOTALS; k < TOTALS; ++k) terms[k] = 0;
    terms[MOTION_WEIGHT] = m * norm_of(own);
    for (int c = 0; c < 3; ++c) {
        terms[MOTION_MOMENTUM + c] = m * v[c];
        terms[MOTION_FORCE + c] = m * outer->acceleration[c];
        terms[MOTION_CHANGE + c] = m * outer->jerk[c];
        terms[MOTION_VELOCITY + c] = terms[MOTION_WEIGHT] * v[c];
    }
}

/* The shadow is that of kick-drift-kick to second order (Yoshida 1993). */
FORMULA void body_totals(const BodiesTotals *sum, int64_t i, double terms[TOTALS]) {
    const BodyColumns *bodies = &sum->bodies;
    const double *x = bodies->position + 3 * i, *v = bodies->velocity + 3 * i,
                 m = sum->of_tracers ? 1 : bodies->mass[i];
    terms[TOTAL_KINETIC] = m * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) / 2;
    terms[TOTAL_MASS] = m;
    ExternalForce outer = {{0, 0, 0}, {0, 0, 0}, 0, 0};
    if (m > 0) outer = external_at(&sum->external, x, v, WITH_POTENTIAL | WITH_JERK);
    if (sum->of_motion) {
        body_motion(&outer, m, v, bodies->acceleration + 3 * i, terms);
        return;
    }
    terms[TOTAL_POTENTIAL] = m * (bodies->potential[i] - outer.potential) / 2;
    terms[TOTAL_EXTERNAL] = m * outer.potential;
    terms[TOTAL_VIRIAL] = m * inner_product(x, outer.acceleration);
    terms[TOTAL_SHADOW] = -m * (inner_product(v, outer.jerk) / 12 + square_of(outer.acceleration) / 24);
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

FORMULA void add_to_sphere(const BodiesSphere *work, int64_t i, int64_t values[SPHERE_VALUES]) {
    const BodyColumns *bodies = &work->bodies;
    double weight = bodies->mass[i] * work->weight, d[3], w[3];
    if (!(weight > 0)) return;
    for (int c = 0; c < 3; ++c) {
        d[c] = bodies->position[3 * i + c] - work->centre[c];
        w[c] = bodies->velocity[3 * i + c] - work->drift[c];
    }
    if (work->binds) {
        double outer = external_at(&work->external, bodies->position + 3 * i, NULL, WITH_POTENTIAL).potential;
        if (square_of(w) / 2 + (bodies->potential[i] - outer) < 0) values[SPHERE_MASS] += (int64_t)weight;
        return;
    }
    values[SPHERE_FARTHEST] = larger(values[SPHERE_FARTHEST], (int64_t)bits_of(square_of(d)));
    values[SPHERE_FASTEST] = larger(values[SPHERE_FASTEST], (int64_t)bits_of(square_of(w)));
    if (!(square_of(d) < work->radius * work->radius)) return;
    double per_radius = 1 / work->radius, per_speed = 1 / work->speed;
    values[SPHERE_COUNT] += 1;
    values[SPHERE_MASS] += (int64_t)weight;
    for (int c = 0; c < 3; ++c) {
        values[SPHERE_OFFSET + c] += (int64_t)(weight * (d[c] *= per_radius));
        values[SPHERE_VELOCITY + c] += (int64_t)(weight * (w[c] * per_speed));
    }
    values[SPHERE_SQUARE] += (int64_t)(weight * square_of(d));
    double most = fmax(fmax(fabs(d[0]), fabs(d[1])), fabs(d[2]));
    for (int side = 0; side < 6; ++side)
        values[SPHERE_SIDES + side] += d[side / 2] == (side % 2 ? most : -most) ? (int64_t)weight : 0;
}

SHARED_FORMULA void merge_sphere_value(const BodiesSphere *work, int k, int64_t value) {
    if (k >= SPHERE_FARTHEST)
        raise_to(work->values + k, value);
    else if (value)
        atomic_add(work->values + k, value);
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
SHARED_FORMULA void probe_sums(const BodiesRounding *work, int64_t probe, int64_t first, int64_t apart,
                               double sums[PROBE_SUMS]) {
    const double *place = work->probes + 3 * probe;
    bool spline = work->softening.kernel == KERNEL_SPLINE;
    for (int64_t j = first; j < work->bodies.count; j += apart) {
        const double *source = work->bodies.position + 3 * j, mass = work->bodies.mass[j];
        double d[3], r2 = 0;
        for (int c = 0; c < 3; ++c) {
            d[c] = box_nearest(source[c] - place[c], work->box);
            r2 += d[c] * d[c];
        }
        if (!(mass > 0 && r2 > 0)) continue;
        int which =
            (int)larger(work->classes[probe], softening_class(&work->softening, work->bodies.type, j));
        double size2 = softening_size2(&work->softening, which, 0), force[4] = {0}, felt[4] = {0};
        if (work->box > 0)
            add_ewald_pair(force, d, size2, spline, mass, work->box, work->alpha);
        else
            add_body_force(force, d, size2, spline, mass, false);
        for (int c = 0; c < 3; ++c) sums[PROBE_FORCE + c] += force[c];
        if (!work->bits) continue;
        for (int c = 0; c < 3; ++c) d[c] = rounded_offset(work, source, c) - rounded_offset(work, place, c);
        if (square_of(d) > 0) add_body_force(felt, d, size2, spline, mass, false);
        for (int c = 0; c < 3; ++c) sums[PROBE_ERROR + c] += felt[c] - force[c];
        sums[PROBE_SIZES] += norm_of(force);
    }
}
