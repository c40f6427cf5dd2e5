/* The kernels of api/bodies.h and api/ewald.h on a CPU. */
#include "math/bodies.h"
#include "cpu/kernels.h"
#include "math/binaries.h"
#include "math/exact.h"

EACH_KERNEL(bodies_external, BodiesExternal, LIGHT_GRAIN / 4)
EACH_KERNEL(ewald_waves, EwaldWaves, 16)
EACH_KERNEL(ewald_forces, EwaldForces, 1)
EACH_KERNEL(bodies_partners, BodiesBinaries, 64)
EACH_KERNEL(bodies_binaries, BodiesBinaries, LIGHT_GRAIN)

void AT_LEVEL(bodies_kick_active)(Stream *stream, const BodiesKick *work) {
    int64_t active = 0;
#pragma omp parallel for reduction(+ : active) num_threads(threads_for(stream, work->count, LIGHT_GRAIN))
    for (int64_t i = 0; i < work->count; ++i) active += body_kick(work, i);
    work->tallies[KICK_COUNT] += active;
}

void AT_LEVEL(bodies_sphere)(Stream *stream, const BodiesSphere *work) {
#pragma omp parallel num_threads(threads_for(stream, work->bodies.count, LIGHT_GRAIN))
    {
        int64_t values[SPHERE_VALUES] = {0};
#pragma omp for nowait
        for (int64_t i = 0; i < work->bodies.count; ++i) add_to_sphere(work, i, values);
        for (int k = 0; k < SPHERE_VALUES; ++k) merge_sphere_value(work, k, values[k]);
    }
}

void AT_LEVEL(bodies_advance)(Stream *stream, const BodiesAdvance *step) {
#pragma omp parallel for num_threads(threads_for(stream, step->bodies.count, LIGHT_GRAIN))
    for (int64_t i = 0; i < step->bodies.count; ++i) body_advance(step, i);
}

void AT_LEVEL(bodies_totals)(Stream *stream, const BodiesTotals *sum) {
#pragma omp parallel num_threads(threads_for(stream, sum->bodies.count, LIGHT_GRAIN))
    {
        ExactSum mine[TOTALS] = {0};
#pragma omp for nowait
        for (int64_t i = 0; i < sum->bodies.count; ++i) {
            double terms[TOTALS];
            body_totals(sum, i, terms);
            for (int k = 0; k < TOTALS; ++k)
                if (terms[k] != 0) exact_add(&mine[k], terms[k]);
        }
#pragma omp critical
        for (int k = 0; k < TOTALS; ++k) exact_merge(&sum->totals[k], &mine[k]);
    }
}

void AT_LEVEL(bodies_shells)(Stream *stream, const BodiesShells *work) {
    int64_t *bins = work->bins;
#pragma omp parallel for reduction(+ : bins[:RADII * SHELL_BINS]) num_threads(threads_for(stream, work->bodies.count, 8 * LIGHT_GRAIN))
    for (int64_t i = 0; i < work->bodies.count; ++i) {
        int64_t weight = 0;
        int bin = body_shell(work, i, &weight);
        if (bin >= 0) bins[bin] += weight;
    }
}

void AT_LEVEL(bodies_most_at_risk)(Stream *stream, const BodiesRounding *work) {
#pragma omp parallel for num_threads(threads_for(stream, work->bodies.count, LIGHT_GRAIN))
    for (int64_t i = 0; i < work->bodies.count; ++i) body_bid(work, i);
}

void AT_LEVEL(bodies_probe)(Stream *stream, const BodiesRounding *work) {
#pragma omp parallel for num_threads(threads_for(stream, work->count * work->bodies.count, LIGHT_GRAIN))
    for (int64_t probe = 0; probe < work->count; ++probe) {
        double sums[PROBE_SUMS] = {0};
        probe_sums(work, probe, 0, 1, sums);
        for (int k = 0; k < PROBE_SUMS; ++k) work->sums[probe * PROBE_SUMS + k] += sums[k];
    }
}
