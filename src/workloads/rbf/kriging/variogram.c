#include "workloads/rbf/kriging/variogram.h"
#include "math/radial.h"
#include "workloads/rbf/trend.h"

enum { POINT_LIMIT = 10000, USUAL_BINS = 15 };

static double usual_cutoff(const Samples *samples, const RbfConfig *config) {
    int dimensions = samples->dimensions;
    double bounds[dimensions][2], diagonal2 = 0;
    rows_bounds(config->geometry.sphere ? samples->points : samples->given, samples->count, samples->width,
                dimensions, *bounds);
    for (int axis = 0; axis < dimensions; ++axis) diagonal2 += pow(bounds[axis][1] - bounds[axis][0], 2);
    return sqrt(diagonal2) / 3;
}

/* A bin has its upper end. */
static void add_pairs(Variogram *self, const Samples *samples) {
    for (int64_t i = 0; i < samples->count; ++i)
        for (int64_t j = 0; j < i; ++j) {
            double distance2 =
                squared_distance(samples->dimensions, samples_point(samples, i), samples_point(samples, j));
            if (distance2 > self->cutoff * self->cutoff || distance2 == 0) continue;
            double distance = sqrt(distance2), apart = samples->values[i] - samples->values[j],
                   along = distance / (self->cutoff / self->bins);
            int bin = (int)smaller((int)along - ((int)along == along), self->bins - 1);
            ++self->pairs[bin];
            self->distance[bin] += distance;
            self->gamma[bin] += apart * apart / 2;
        }
}

Status variogram_measure(Variogram *self, Team *team, const Samples *samples, const RbfConfig *config) {
    SCOPED_DEVICE device = device_unplanned(team->device);
    Samples some, first = *samples;
    Trend trend;
    first.columns = 1;
    TRY(samples_gather(&some, &device, team->comm, &first, POINT_LIMIT));
    TRY(trend_allocate(&trend, &device, &some, (int)config->degree));
    trend_load(&trend, &some);
    if (trend.determined && trend.terms.monomials > 1) trend_remove(&trend, 1, some.values, NULL);
    *self = (Variogram){.bins = config->bins > 0 ? (int)config->bins : USUAL_BINS,
                        .cutoff = config->cutoff > 0 ? config->cutoff : usual_cutoff(&some, config),
                        .points = some.count};
    add_pairs(self, &some);
    for (int bin = 0; bin < self->bins; ++bin) {
        self->distance[bin] = self->pairs[bin] ? self->distance[bin] / (double)self->pairs[bin] : NAN;
        self->gamma[bin] = self->pairs[bin] ? self->gamma[bin] / (double)self->pairs[bin] : NAN;
    }
    return OK;
}

typedef struct {
    double range, sill, nugget, misfit;
} Model;

static double rise_at(const RbfConfig *config, double range, double distance) {
    return 1 - radial_value((Radial)config->kernel, config->matern, pow(distance / range, 2));
}

static double weight_of(const Variogram *self, int bin) {
    return (double)self->pairs[bin] * pow(self->cutoff / self->distance[bin], 2);
}

/* At one range, the best sill and nugget are a linear problem. The best with neither below 0 is that one's
 * answer, or lies on an edge. */
static Model fit_at(const Variogram *self, const RbfConfig *config, double range) {
    double rises[BIN_LIMIT], w = 0, r = 0, g = 0, rr = 0, rg = 0;
    for (int bin = 0; bin < self->bins; ++bin) {
        if (!self->pairs[bin]) continue;
        double weight = weight_of(self, bin), rise = rises[bin] = rise_at(config, range, self->distance[bin]);
        w += weight, r += weight * rise, g += weight * self->gamma[bin];
        rr += weight * rise * rise, rg += weight * rise * self->gamma[bin];
    }
    double free_sill = (w * rg - r * g) / (w * rr - r * r);
    Model tried[] = {{range, free_sill, (g - free_sill * r) / w}, {range, rg / rr, 0}, {range, 0, g / w}},
          best = {.misfit = INFINITY};
    for (Model *model = tried; model < tried + 3; ++model) {
        if (!isnan(config->nugget))
            *model = (Model){range, fmax((rg - config->nugget * r) / rr, 0), config->nugget};
        if (!isnan(config->sill))
            *model = (Model){range, config->sill,
                             isnan(config->nugget) ? fmax((g - config->sill * r) / w, 0) : config->nugget};
        for (int bin = 0; bin < self->bins; ++bin)
            if (self->pairs[bin])
                model->misfit += weight_of(self, bin) *
                                 pow(self->gamma[bin] - model->nugget - model->sill * rises[bin], 2);
        if (model->sill >= 0 && model->nugget >= 0 && model->misfit < best.misfit) best = *model;
    }
    return best;
}

/* Scans the logarithms of ranges, and then ever finer round the best. */
static Model search_range(const Variogram *self, const RbfConfig *config, double low, double high) {
    enum { STEPS = 200, ROUNDS = 4 };
    Model best = fit_at(self, config, exp(high));
    for (int round = 0; round < ROUNDS; ++round) {
        double step = (high - low) / STEPS;
        for (int k = 0; k < STEPS; ++k) {
            Model model = fit_at(self, config, exp(low + k * step));
            if (model.misfit < best.misfit) best = model;
        }
        low = fmax(low, log(best.range) - step);
        high = fmin(high, log(best.range) + step);
    }
    return best;
}

/* Weighted least squares, with the weights N / h². */
Status variogram_fit(const Variogram *self, RbfConfig *config, Job *job) {
    int filled = 0, unknowns = !!isnan(config->sill) + !!isnan(config->range) + !!isnan(config->nugget);
    double nearest = self->cutoff, greatest = 0, longest = 10 * self->cutoff;
    for (int bin = 0; bin < self->bins; ++bin) {
        filled += self->pairs[bin] > 0;
        nearest = fmin(nearest, self->distance[bin]);
        greatest = fmax(greatest, self->gamma[bin]);
    }
    if (!unknowns) return OK;
    if (filled < unknowns)
        return FAIL(BAD_INPUT,
                    "variogram=fit has pairs of points in only %s within %g; raise cutoff or bins, or give "
                    "sill and range",
                    label_count(filled, "bin").text, self->cutoff);
    if (greatest == 0)
        return FAIL(BAD_INPUT, "variogram=fit needs values that vary, and these do not within %g",
                    self->cutoff);
    Model model = isnan(config->range) ? search_range(self, config, log(nearest / 4), log(longest))
                                       : fit_at(self, config, config->range);
    if (isnan(config->range) && model.range > 0.999 * longest && model.sill > 0)
        TRY(job_warn(job,
                     "the variogram does not level off within cutoff=%g, so its range is ten times that; a "
                     "trend may call for degree=1",
                     self->cutoff));
    if (!(model.sill > 0)) {
        TRY(job_warn(job, "the variogram shows no spatial structure, so the model is its nugget alone"));
        if (isnan(config->range)) model.range = nearest;
    }
    /* With no nugget at all, a smooth covariance has no matrix that can be solved. */
    if (isnan(config->nugget) && !radial_is_rough(config))
        model.nugget = fmax(model.nugget, 1e-6 * model.sill);
    config->sill = model.sill > 0 ? model.sill : 1e-6 * model.nugget;
    config->range = model.range;
    config->nugget = model.nugget;
    return job_remark(job, "The variogram%s fits nugget=%.5g sill=%.5g range=%.5g.",
                      self->points > POINT_LIMIT / 10 * 9
                          ? label_print(" of %s", label_count(self->points, "point").text).text
                          : "",
                      config->nugget, config->sill, config->range);
}

void variogram_curve(const Variogram *self, const RbfConfig *config, double distances[CURVE_POINTS],
                     double model[CURVE_POINTS]) {
    for (int k = 0; k < CURVE_POINTS; ++k) {
        distances[k] = self->cutoff * k / (CURVE_POINTS - 1);
        model[k] = config->nugget + config->sill * rise_at(config, config->range, distances[k]);
    }
}

Status variogram_save(const Variogram *self, const RbfConfig *config, Output *output) {
    double distances[CURVE_POINTS], model[CURVE_POINTS];
    variogram_curve(self, config, distances, model);
    TRY(output_group(output, "variogram"));
    TRY(output_shared(output, "variogram/distance", ELEMENT_F64, self->bins, self->distance));
    TRY(output_shared(output, "variogram/gamma", ELEMENT_F64, self->bins, self->gamma));
    TRY(output_shared(output, "variogram/pairs", ELEMENT_I64, self->bins, self->pairs));
    TRY(output_shared(output, "variogram/model_distance", ELEMENT_F64, CURVE_POINTS, distances));
    return output_shared(output, "variogram/model", ELEMENT_F64, CURVE_POINTS, model);
}
