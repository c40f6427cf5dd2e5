/* The kernels of api/radial.h on a CPU. A vector holds a query in each lane. */
#define REAL_BITS 64
#include "cpu/vector_math.h"
#include "math/radial_local.h"
#include <float.h>

enum { GROUP = 4, GROUP_QUERIES = GROUP * LANES, PAIR_GRAIN = 1 << 15, STRETCH = 512 };

/* libmvec takes a slow path where exp underflows. */
INLINE Vector falling_exp(Vector s) {
    Mask near = s < 700;
    return keep_where(near, vector_exp(-keep_where(near, s)));
}

/* As radial_value. */
INLINE Vector radial_vector(Radial radial, Vector s) {
    switch (radial) {
    case RADIAL_LINEAR: return -square_root(s);
    case RADIAL_THIN_PLATE: return s * vector_log(s + DBL_MIN) / 2;
    case RADIAL_CUBIC: return s * square_root(s);
    case RADIAL_QUINTIC: return -s * s * square_root(s);
    case RADIAL_MULTIQUADRIC: return -square_root(1 + s);
    case RADIAL_INVERSE_MULTIQUADRIC: return 1 / square_root(1 + s);
    case RADIAL_INVERSE_QUADRATIC: return 1 / (1 + s);
    case RADIAL_GAUSSIAN: return falling_exp(s);
    case RADIAL_SPHERICAL: return keep_where(s < 1, 1 - square_root(s) * (1.5 - s / 2));
    case RADIAL_EXPONENTIAL: return falling_exp(square_root(s));
    }
    return s;
}

typedef struct {
    Vector vectors[GROUP];
} Group;

/* Past the last query, lanes repeat it. */
static void gather_queries(Queries queries, int dimensions, int64_t first, Group *coordinates) {
    for (int k = 0; k < GROUP_QUERIES; ++k)
        for (int axis = 0; axis < dimensions; ++axis)
            coordinates[axis].vectors[k / LANES][k % LANES] =
                queries.points[smaller(first + k, queries.count - 1) * dimensions + axis];
}

INLINE Group values_at(const Centres *centres, const Group *coordinates, int64_t centre) {
    Group values = {0};
    for (int axis = 0; axis < centres->dimensions; ++axis) UNROLLED for (int v = 0; v < GROUP; ++v) {
            Vector offset = coordinates[axis].vectors[v] - centre_at(centres, centre)[axis];
            values.vectors[v] = multiply_add(offset, offset, values.vectors[v]);
        }
    UNROLLED for (int v = 0; v < GROUP; ++v) values.vectors[v] =
        radial_vector(centres->radial, values.vectors[v] * (centres->epsilon * centres->epsilon));
    return values;
}

static void sum_group(const RadialSum *work, int64_t first) {
    const Centres centres = work->centres;
    Group coordinates[centres.dimensions], sums = {0};
    gather_queries(work->queries, centres.dimensions, first, coordinates);
    for (int64_t centre = 0; centre < centres.count; ++centre) {
        Group values = values_at(&centres, coordinates, centre);
        UNROLLED for (int v = 0; v < GROUP; ++v) sums.vectors[v] =
            multiply_add(splat(work->weights[centre]), values.vectors[v], sums.vectors[v]);
    }
    for (int k = 0; k < smaller(GROUP_QUERIES, work->queries.count - first); ++k)
        work->out[(first + k) * work->out_step] = sums.vectors[k / LANES][k % LANES];
}

void AT_LEVEL(radial_sum)(Stream *stream, const RadialSum *work) {
#pragma omp parallel for num_threads( \
    threads_for(stream, work->queries.count * work->centres.count, PAIR_GRAIN))
    for (int64_t first = 0; first < work->queries.count; first += GROUP_QUERIES) sum_group(work, first);
}

static void fill_group(const RadialMatrix *work, int64_t first, int64_t first_centre) {
    const Centres centres = work->centres;
    Group coordinates[centres.dimensions];
    gather_queries(work->queries, centres.dimensions, first, coordinates);
    int64_t count = smaller(GROUP_QUERIES, work->queries.count - first);
    for (int64_t centre = first_centre; centre < smaller(first_centre + STRETCH, centres.count); ++centre) {
        Group values = values_at(&centres, coordinates, centre);
        double *column = work->out + centre * work->queries.count;
        memcpy(column + first, &values, count * sizeof *column);
        if (work->smooths && centre >= first && centre < first + count)
            column[centre] += centres.smoothing[centre];
    }
}

void AT_LEVEL(radial_matrix)(Stream *stream, const RadialMatrix *work) {
#pragma omp parallel for collapse(2) \
    num_threads(threads_for(stream, work->queries.count * work->centres.count, PAIR_GRAIN))
    for (int64_t centre = 0; centre < work->centres.count; centre += STRETCH)
        for (int64_t first = 0; first < work->queries.count; first += GROUP_QUERIES)
            fill_group(work, first, centre);
}

void AT_LEVEL(radial_trend)(Stream *stream, const RadialTrend *work) {
#pragma omp parallel for num_threads(threads_for(stream, work->queries.count, LIGHT_GRAIN))
    for (int64_t query = 0; query < work->queries.count; ++query) add_trend(work, query);
}

EACH_KERNEL(radial_variance, RadialVariance, LIGHT_GRAIN)

void AT_LEVEL(radial_search)(Stream *stream, const RadialSearch *work) {
#pragma omp parallel for num_threads(threads_for(stream, work->queries.count, 16))
    for (int64_t query = 0; query < work->queries.count; ++query) search_nearest(work, query);
}

void AT_LEVEL(radial_local)(Stream *stream, const RadialLocal *work) {
    int threads = (int)smaller(work->slots, threads_for(stream, work->search.queries.count, 2));
#pragma omp parallel for num_threads(threads)
    for (int slot = 0; slot < threads; ++slot) solve_patches(work, slot, threads);
}
