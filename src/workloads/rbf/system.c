#include "workloads/rbf/system.h"
#include "math/radial_local.h"

/* From so many columns on, one stored tile of K and a matrix product beat computing K for each. */
enum { MANY_COLUMNS = 5, CPU_MANY_COLUMNS = 2, CPU_TILE_VALUES = 1 << 16 };

void system_find_sizes(System *system, double tolerance) {
    const Samples *samples = &system->samples;
    for (int c = 0; c < samples->columns; ++c) {
        const double *values = samples->values + c * samples->count;
        double *rest = memcpy(system->rows, values, samples->count * sizeof *rest);
        if (system->trend.determined) trend_remove(&system->trend, 1, rest, NULL);
        double norm = sqrt(dot_product(values, values, samples->count)), mean = 0;
        for (int64_t i = 0; i < samples->count; ++i) mean += (rest[i] - rest[0]) / (double)samples->count;
        mean += rest[0];
        for (int64_t i = 0; i < samples->count; ++i) rest[i] -= mean;
        double spread = sqrt(dot_product(rest, rest, samples->count));
        system->sizes[c] = trend_size(&system->centres, norm, spread, tolerance);
    }
}

Status system_allocate(System *system, Team *team, const Samples *samples, int degree, int64_t tile_values) {
    Device *device = team->device;
    *system = (System){.team = team, .samples = *samples, .tile_values = tile_values};
    TRY(trend_allocate(&system->trend, device, samples, degree));
    TRY(centres_allocate(&system->centres, device, &system->trend.terms, samples->count));
    TRY(DEVICE_ALLOCATE(device, system->weights, system_length(system)));
    TRY(DEVICE_ALLOCATE(device, system->product, system_length(system)));
    TRY(DEVICE_ALLOCATE(device, system->tile, tile_values));
    TRY(POOL_ALLOCATE(&team->pool, system->sizes, samples->columns));
    return HOST_ALLOCATE(device, system->rows, system_length(system));
}

Status system_load(System *system, const RbfConfig *config) {
    const Samples *samples = &system->samples;
    Centres *centres = &system->centres;
    trend_load(&system->trend, samples);
    system_find_sizes(system, config->tolerance);
    TRY(centres_load(centres, system->team, &system->trend.terms, config));
    TRY(TEAM_UPLOAD(system->team, centres->points, samples->points, samples->count * samples->width));
    return TEAM_UPLOAD(system->team, centres->smoothing, samples->smoothing, samples->count);
}

static void sum_by_tiles(const System *system, Queries queries, double *out) {
    Device *device = system->team->device;
    int64_t values = smaller(system->tile_values,
                             (int64_t)device_scale(device, CPU_TILE_VALUES, (double)system->tile_values));
    int64_t count = system->centres.count, columns = system->samples.columns,
            across = smaller(count, (int64_t)sqrt((double)values)), down = values / across;
    for (int64_t first = 0; first < queries.count; first += down)
        for (int64_t centre = 0; centre < count; centre += across) {
            RadialMatrix tile = {.centres = system->centres,
                                 .queries = {smaller(down, queries.count - first),
                                             queries.points + first * system->centres.width},
                                 .out = system->tile};
            tile.centres.points = centre_at(&system->centres, centre);
            tile.centres.count = smaller(across, count - centre);
            LAUNCH(device, radial_matrix, &tile);
            MatrixProduct product = {
                .rows = columns,
                .columns = tile.queries.count,
                .inner = tile.centres.count,
                .left = {.values = system->weights + centre, .rows = count, .transposed = true},
                .right = {.values = system->tile, .rows = tile.queries.count, .transposed = true},
                .scale = 1,
                .kept = centre > 0,
                .out = out + first * columns};
            LAUNCH(device, matrix_multiply, &product);
        }
}

void system_sum(const System *system, Queries queries, double *out) {
    Device *device = system->team->device;
    int columns = system->samples.columns;
    if (system->tile_values && columns >= (device_is_gpu(device) ? MANY_COLUMNS : CPU_MANY_COLUMNS)) {
        sum_by_tiles(system, queries, out);
        return;
    }
    for (int c = 0; c < columns; ++c) {
        RadialSum sum = {.centres = system->centres,
                         .queries = queries,
                         .columns = 1,
                         .weights = system->weights + c * system->centres.count,
                         .out = out + c,
                         .out_step = columns,
                         .work = system->tile,
                         .work_values = system->tile_values};
        LAUNCH(device, radial_sum, &sum);
    }
}

Status system_residual(const System *system, const double *weights, double *residual, double *coefficients,
                       double *relative) {
    const Samples *samples = &system->samples;
    size_t bytes = system_length(system) * sizeof *residual;
    TRY(team_copy(system->team, system->weights, weights, bytes));
    system_sum(system, (Queries){samples->count, system->centres.points}, system->product);
    TRY(team_copy(system->team, system->rows, system->product, bytes));
    transpose(system->rows, samples->count, samples->columns, residual);
    for (int64_t first = 0; first < system_length(system); first += samples->count)
        for (int64_t k = first; k < first + samples->count; ++k)
            residual[k] = samples->values[k] - (residual[k] + system->centres.smoothing_scale *
                                                                  samples->smoothing[k - first] * weights[k]);
    trend_remove(&system->trend, samples->columns, residual, coefficients);
    *relative = 0;
    for (int c = 0; c < samples->columns; ++c, residual += samples->count)
        *relative = residual_worse(*relative, sqrt(dot_product(residual, residual, samples->count)),
                                   system->sizes[c]);
    return OK;
}
