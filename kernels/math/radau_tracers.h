/* The kernel of api/radau.h for one tracer. No step of it spans two of the bodies with mass, so a GPU's
 * threads read the same tracks together. */
#pragma once
#include "api/radau.h"

typedef struct {
    const RadauTracers *work;
    const Track *tracks;
    double start, per_span; /* the time into the span at which the step begins, and 1 over the span */
    int softening_class;
} RadauForces;

#include "math/radau.h"
#include "math/rows.h"

RADAU_FORMULA void radau_accelerate(RadauForces *forces, RadauBody *body, double time) {
    const RadauTracers *work = forces->work;
    double tau = (forces->start + time) * forces->per_span;
    radau_feel_external(&work->law.external, body);
    for (int s = 0; s < work->source_count; ++s) {
        RadauSource source = work->sources[s];
        double d[3], strength = 0, size = 0;
        UNROLLED for (int c = 0; c < 3; ++c) {
            Track track = forces->tracks[3 * s + c];
            double moved = track.terms[TRACK_TERMS - 1];
            UNROLLED for (int k = TRACK_TERMS - 2; k >= 0; --k) moved = lanes_fma(moved, tau, track.terms[k]);
            d[c] = (track.start - body->x[c]) + (moved - body->moved[c]);
        }
        radau_pair(&work->law.softening, (int)larger(source.softening_class, forces->softening_class), d,
                   &strength, &size);
        UNROLLED for (int c = 0; c < 3; ++c) body->pull[c] =
            lanes_fma(source.mu * strength, d[c], body->pull[c]);
        body->forces = lanes_fma(source.mu, size, body->forces);
    }
}

/* Returns how many times it found the forces. */
RADAU_FORMULA int64_t radau_follow(const RadauTracers *work, int64_t i) {
    const BodyColumns *bodies = &work->bodies;
    if (bodies->mass[i] > 0 || isnan(work->step_size[i])) return 0;
    RadauBody body;
    memset(&body, 0, sizeof body);
    UNROLLED for (int c = 0; c < 3; ++c) body.x[c] = bodies->position[3 * i + c],
                                         body.v[c] = bodies->velocity[3 * i + c];
    RadauForces forces = {work, work->tracks, 0, 0, softening_class(&work->law.softening, bodies->type, i)};
    RadauPace pace = {work->step_size[i], 0, fabs(work->dt), 0, work->law.external.count > 0};
    double h = 1;
    for (int k = 0; k < work->span_count && h != 0; ++k, forces.tracks += 3 * work->source_count) {
        forces.per_span = 1 / work->spans[k];
        for (double left = work->spans[k]; left != 0 && h != 0; left -= h) {
            forces.start = work->spans[k] - left;
            h = radau_solve(&work->tables, &forces, &body, 1, left, &pace);
            if (h != 0) radau_finish(&work->tables, &body, h);
        }
    }
    UNROLLED for (int c = 0; c < 3; ++c) bodies->position[3 * i + c] = body.x[c],
                                                                  bodies->velocity[3 * i + c] = body.v[c];
    work->step_size[i] = h != 0 ? pace.wanted : NAN;
    if (h == 0)
        atomic_lower((int64_t *)work->fault,
                     (int64_t)(work->evaluation << ROW_BITS) | row_number(bodies->rows, i));
    return pace.evaluations;
}
