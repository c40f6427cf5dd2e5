/* The kernels of api/radial.h on a CPU. */
#include "cpu/radial_lanes.h"
#include "math/radial_local.h"

enum { PAIR_GRAIN = 1 << 15, STRETCH = 512 };

void AT_LEVEL(radial_add)(const Centres *centres, const double *weights, Slice some, const Group *coordinates,
                          Group *sums) {
    const Centres held = *centres;
    Group totals = *sums;
#define CHOOSE(name)                                                                               \
    for (int64_t k = some.first; held.radial == RADIAL_##name && k < some.first + some.count; ++k) \
        add_weighted(&totals, weights[k], values_at(RADIAL_##name, &held, coordinates, k));
    RADIAL_FUNCTIONS(CHOOSE)
    *sums = totals;
}

static void sum_group(const RadialSum *work, int64_t first) {
    const Centres *centres = &work->centres;
    Group coordinates[centres->dimensions], sums[RADIAL_COLUMNS];
    gather_queries(centres, work->queries, NULL, first, coordinates);
    for (int64_t done = 0; done < centres->count; done += RADIAL_STRETCH) {
        Slice some = {done, smaller(RADIAL_STRETCH, centres->count - done)};
        memset(sums, 0, work->columns * sizeof *sums);
        if (work->columns == 1) AT_LEVEL(radial_add)(centres, work->weights, some, coordinates, sums);
        for (int64_t k = done; work->columns > 1 && k < done + some.count; ++k) {
            Group values = values_at(centres->radial, centres, coordinates, k);
            for (int c = 0; c < work->columns; ++c)
                add_weighted(&sums[c], work->weights[c * work->weight_step + k], values);
        }
        for (int c = 0; c < work->columns; ++c)
            for (int k = 0; k < smaller(GROUP_QUERIES, work->queries.count - first); ++k) {
                double *out = work->out + (first + k) * work->out_step + c * work->column_step;
                *out = (work->adds || done ? *out : 0) + sums[c].vectors[k / LANES][k % LANES];
            }
    }
}

void AT_LEVEL(radial_sum)(Stream *stream, const RadialSum *work) {
#pragma omp parallel for num_threads( \
    threads_for(stream, work->queries.count * work->centres.count, PAIR_GRAIN))
    for (int64_t first = 0; first < work->queries.count; first += GROUP_QUERIES) sum_group(work, first);
}

static void fill_group(const RadialMatrix *work, int64_t first, int64_t first_centre) {
    const Centres centres = work->centres;
    Group coordinates[centres.dimensions];
    gather_queries(&centres, work->queries, NULL, first, coordinates);
    int64_t count = smaller(GROUP_QUERIES, work->queries.count - first);
    for (int64_t centre = first_centre; centre < smaller(first_centre + STRETCH, centres.count); ++centre) {
        Group values = values_at(centres.radial, &centres, coordinates, centre);
        double *column = work->out + centre * work->queries.count;
        memcpy(column + first, &values, count * sizeof *column);
        if (work->smooths && centre >= first && centre < first + count)
            column[centre] += centres.smoothing_scale * centres.smoothing[centre];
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

EACH_KERNEL(radial_search, RadialSearch, 16)

void AT_LEVEL(radial_local)(Stream *stream, const RadialLocal *work) {
    int threads = (int)smaller(work->slots, threads_for(stream, work->search.count, 2));
#pragma omp parallel for num_threads(threads)
    for (int slot = 0; slot < threads; ++slot) solve_patches(work, slot, threads);
}
