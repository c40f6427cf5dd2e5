/* Conditional Gaussian fields. Each is a free field Z, plus the kriging of what Z and the measurements' noise
 * leave of the values (Journel 1974). So a realisation is one more column of the fit, whichever its method.
 *
 * Z is needed at the points as well as on the grid, so it is a sum of plane waves rather than a transform.
 * Each field has its own, and the mean over fields has exactly the model's covariance. */
#include "workloads/rbf/fit.h"

enum { FIELDS_AT_ONCE = 32 };

Status realisations_allocate(Fit *fit) {
    int fields = fit->method->columns - fit->method->samples->columns;
    return fields ? DEVICE_ALLOCATE(fit->team->device, fit->waves, smaller(fields, FIELDS_AT_ONCE)) : OK;
}

static KrigingWaves describe_waves(const Fit *fit) {
    const RbfConfig *config = fit->config;
    KrigingWaves work = {.seed = (uint64_t)config->seed,
                         .radial = (Radial)config->kernel,
                         .epsilon = config->epsilon,
                         .sill = config->sill,
                         .shape = config->kernel == RADIAL_MATERN              ? config->nu
                                  : config->kernel == RADIAL_INVERSE_QUADRATIC ? 1
                                                                               : 0.5,
                         .waves = fit->waves};
    work.log_gamma = log(tgamma(work.shape));
    work.low = fmax((log(1e-14 * work.shape) + work.log_gamma) / work.shape, -40);
    work.high = log(work.shape + 14 + 6 * sqrt(work.shape));
    work.tail =
        config->kernel == RADIAL_GAUSSIAN ? 0 : exp(work.shape * work.low - work.log_gamma) / work.shape;
    work.widening = radial_is_rough(config) ? 1 : 1.8;
    if (config->kernel != RADIAL_SPHERICAL) return work;
    work.low = log(0.02);
    work.high = log(2e5);
    work.tail = 6 / M_PI / 2e5; /* which lies above the scale */
    return work;
}

static void add_fields(const Fit *fit, KrigingField field) {
    KrigingWaves waves = describe_waves(fit);
    field.seed = waves.seed;
    field.fineness = 0x1p26 * M_SQRT2 * fit->config->epsilon; /* no round coordinate is then half-way */
    field.waves = fit->waves;
    field.dimensions = fit->method->samples->dimensions;
    field.width = fit->method->samples->width;
    for (int64_t left = fit->config->realisations; left > 0 && field.points.count; left -= FIELDS_AT_ONCE) {
        waves.count = smaller(left, FIELDS_AT_ONCE) * WAVE_COUNT;
        field.count = smaller(left, FIELDS_AT_ONCE) * field.points.count;
        LAUNCH(fit->team->device, kriging_waves, &waves);
        LAUNCH(fit->team->device, kriging_field, &field);
        field.first = waves.first += FIELDS_AT_ONCE;
        field.out += FIELDS_AT_ONCE * field.field_step;
    }
}

void realisations_perturb(const Fit *fit, const Centres *centres, double *values) {
    add_fields(fit, (KrigingField){.points = {centres->count, centres->points},
                                   .nugget = fit->config->sill * centres->smoothing_scale,
                                   .spread = centres->smoothing,
                                   .measured = values,
                                   .out = values + centres->count,
                                   .point_step = 1,
                                   .field_step = centres->count});
}

void realisations_add(const Fit *fit, Queries queries, double *estimate) {
    add_fields(fit, (KrigingField){.points = queries,
                                   .nugget = fit->config->nugget,
                                   .out = estimate + 1,
                                   .point_step = fit->method->columns,
                                   .field_step = 1});
}
