/* Ewald's sum (1921; Hernquist, Bouchet and Suto 1991), in f64. The potential erf(alpha r) / r is summed over
 * waves, and the rest over the nearest images within half the box. */
#pragma once
#include "api/bodies.h"

#define EWALD_KERNELS(K) K(ewald_waves, EwaldWaves) K(ewald_forces, EwaldForces)

enum { EWALD_MOST = 17 };

/* The wave vectors are the whole ones up to the length `most`, of which one of each opposite pair is kept. */
typedef struct {
    double box, alpha;
    int most;
    double gaussians[EWALD_MOST + 1]; /* exp(−k² / 4 alpha²), by the wave number along one axis */
    double mass, weight;              /* of all bodies; and the power of two that makes their sums integers */
    int64_t *sums;                    /* Σ m exp(i k · x), as [most + 1, 2 most + 1, 2 most + 1, 2] */
} Waves;

/* ewald_waves: adds this rank's bodies to the sums. An item takes `run` bodies and one line of the sums. */
typedef struct {
    int64_t count, run;
    BodyColumns bodies;
    Waves waves;
} EwaldWaves;

/* ewald_forces: gives each active body the force of the `sources`, which are all bodies in order of row. The
 * last four are as in GravityProblem. */
typedef struct {
    int64_t count;
    BodyColumns bodies, sources;
    Waves waves;
    double G;
    Softening softening;
    bool with_potential, adds;
    uint64_t *fault, evaluation;
} EwaldForces;
