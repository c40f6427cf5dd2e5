/* Everhart's Gauss-Radau scheme of order 15, as IAS15 has it (Rein and Spiegel 2015). Over a step of length
 * h, with τ from 0 to 1, an acceleration is a₀ + Σ g[k] τ (τ − node[0]) … (τ − node[k − 1]). */
#pragma once
#include "api/bodies.h"

enum { RADAU_NODES = 7, RADAU_FLOOR = 48 }; /* no step is below dt / 2^RADAU_FLOOR */

/* Those with a last index of RADAU_NODES give what each g[k] adds. */
typedef struct {
    double node[RADAU_NODES + 1];             /* the last is 1, the end of the step */
    double divisor[RADAU_NODES][RADAU_NODES]; /* 1 / (node[n] − node[k − 1]), with 0 before the first */
    double position[RADAU_NODES + 1][RADAU_NODES];     /* at each node, over h² */
    double velocity[RADAU_NODES];                      /* at the end, over h */
    double slope[RADAU_NODES], curvature[RADAU_NODES]; /* the acceleration's derivatives by τ, at the end */
} RadauTables;

/* One coordinate of a body with mass over one of its steps: `start`, plus a polynomial in τ. */
enum { TRACK_TERMS = RADAU_NODES + 3 };
typedef struct __attribute__((aligned(16))) {
    double terms[TRACK_TERMS], start;
} Track;

typedef struct {
    double mu; /* G M */
    int softening_class;
} RadauSource;

/* radau_tracers: takes this rank's tracers, each by its own steps, through some steps of the bodies with
 * mass. A tracer whose step falls below the floor stops, gets a step of NaN, and lowers `*fault` as in
 * GravityProblem. */
typedef struct {
    int64_t count;
    BodyColumns bodies;
    double *step_size;
    GravityLaw law;
    RadauTables tables;
    double dt;
    int source_count, span_count;
    const RadauSource *sources;
    const double *spans; /* with the sign of time's direction */
    const Track *tracks; /* [span_count, source_count, 3] */
    uint64_t *fault, evaluation;
    int64_t *evaluations; /* it adds those of forces */
} RadauTracers;
