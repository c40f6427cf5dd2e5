/* From a geostatistician's terms to a kernel's: the covariance, and the geometry. */
#include "math/kriging.h"
#include "workloads/rbf/inputs.h"
#include <inttypes.h>

/* Our own files record what was derived too. */
static bool is_users(const Job *job, const char *name) {
    return job->ours ? job_has_argument(job, name) : job_find(job, name) != NULL;
}

/* The mean of exp(−s / 4t), for t from the gamma distribution of shape ν, by the trapezoid rule in ln t. */
static double matern_at(double nu, double s) {
    double step = fmin(0.22, 0.5 / sqrt(nu)), log_gamma = log(tgamma(nu)), sum = 0;
    double low = fmax(log(s / 180), (log_gamma - 42) / nu), high = log(nu + 45 + 10 * sqrt(nu) + sqrt(s));
    for (int k = 0; low + k * step < high; ++k) {
        double t = exp(low + k * step);
        sum += exp(nu * (low + k * step) - t - s / (4 * t) - log_gamma);
    }
    return sum * step;
}

Status kriging_tabulate_matern(RbfConfig *config, Pool *pool) {
    double *table = NULL, cosines[MATERN_TERMS][MATERN_TERMS];
    TRY(POOL_ALLOCATE(pool, table, MATERN_VALUES));
    config->matern = table;
    for (int k = 0; k < MATERN_TERMS * MATERN_TERMS; ++k) {
        int degree = k / MATERN_TERMS, node = k % MATERN_TERMS;
        cosines[degree][node] =
            cos(M_PI * (degree * (2 * node + 1) % (4 * MATERN_TERMS)) / (2 * MATERN_TERMS));
    }
    for (int piece = 0; piece < MATERN_VALUES / MATERN_TERMS; ++piece, table += MATERN_TERMS)
        for (int node = 0; node < MATERN_TERMS; ++node) {
            double value = matern_at(
                config->nu, ldexp(1 + (piece % 4 + (cosines[1][node] + 1) / 2) / 4, MATERN_LOW + piece / 4));
            for (int degree = 0; degree < MATERN_TERMS; ++degree)
                table[degree] += (degree ? 2.0 : 1.0) / MATERN_TERMS * value * cosines[degree][node];
        }
    return OK;
}

static Status check_kriging(const RbfConfig *config, const Job *job, const Inputs *inputs) {
    bool fits = config->variogram != NO_CHOICE;
    if (config->kernel < RADIAL_INVERSE_MULTIQUADRIC)
        return FAIL(BAD_INPUT,
                    "kernel=%s is no covariance, so it has no sill, range or nugget; use spherical, "
                    "exponential, gaussian or matern",
                    choice_name(RADIALS, config->kernel).text);
    if (!fits && (isnan(config->sill) || isnan(config->range)))
        return FAIL(BAD_INPUT, "kriging needs %s; give it, or variogram=fit",
                    isnan(config->sill) ? "sill" : "range");
    for (int k = 0; !config->fit && k < 2; ++k)
        if (is_users(job, k ? "smoothing" : "epsilon"))
            return FAIL(BAD_INPUT, "%s is given, but kriging takes it from %s; leave it out",
                        k ? "smoothing" : "epsilon", k ? "nugget / sill" : "1 / range");
    if (inputs->columns > 1 && (fits || config->realisations > 0))
        return FAIL(BAD_INPUT, "%s takes one column of values, and %s has %d",
                    fits ? "variogram=fit" : "realisations", inputs->arrays[RBF_VALUES].origin,
                    inputs->columns);
    if (config->realisations > 0 && inputs->dimensions > 3)
        return FAIL(BAD_INPUT, "realisations takes up to 3 coordinates, and the points have %d",
                    inputs->dimensions);
    return OK;
}

/* One of our files has the smoothing that its nugget gave, with its repeats merged. */
Status kriging_settle(RbfConfig *config, Job *job, const Inputs *inputs) {
    bool smoothing_given = array_given(&inputs->arrays[RBF_SMOOTHING]);
    if (!smoothing_given && !config->fit && job_find(job, "smoothing")) config->chooses_smoothing = 1;
    config->smooths_evenly = config->chooses_smoothing > 0 && !smoothing_given;
    config->smoothing_scale = config->smooths_evenly ? NAN : 1;
    bool kriging = !isnan(config->sill) || !isnan(config->range) || !isnan(config->nugget) ||
                   config->variogram != NO_CHOICE;
    if (!kriging && config->realisations > 0)
        return FAIL(BAD_INPUT, "realisations needs a covariance; give sill and range, or variogram=fit");
    for (int k = 0; !kriging && k < 2; ++k)
        if (is_users(job, k ? "bins" : "cutoff"))
            TRY(job_warn(job, "%s is ignored; it is used only with sill and range, or variogram=fit",
                         k ? "bins" : "cutoff"));
    if (!kriging) return OK;
    if (!config->fit && !job_find(job, "kernel")) config->kernel = RADIAL_SPHERICAL;
    TRY(check_kriging(config, job, inputs));
    if (config->variogram == NO_CHOICE && isnan(config->nugget)) config->nugget = 0;
    config->smooths_evenly =
        !config->fit && (!smoothing_given || is_users(job, "sill") || is_users(job, "nugget") ||
                         isnan(config->sill) || isnan(config->nugget));
    config->smoothing_scale = config->epsilon = 1; /* until kriging_apply */
    return OK;
}

void kriging_apply(RbfConfig *config) {
    config->epsilon = 1 / config->range;
    if (config->smooths_evenly) config->smoothing_scale = config->nugget / config->sill;
}

/* The major axis is at an azimuth, and dips below the horizontal. The others are level and upright, until
 * they roll clockwise about it. */
static void find_axes(Geometry *geometry, const List *anisotropy) {
    double given[5] = {0}, s[3], c[3];
    memcpy(given, anisotropy->values, anisotropy->count * sizeof *given);
    for (int k = 0; k < 3; ++k) {
        s[k] = sine_of_degrees(given[k ? k + 2 : 1], 0);
        c[k] = sine_of_degrees(given[k ? k + 2 : 1], 1);
    }
    const double major[3] = {s[0] * c[1], c[0] * c[1], -s[1]}, level[3] = {c[0], -s[0], 0},
                 upright[3] = {s[0] * s[1], c[0] * s[1], c[1]};
    for (int k = 0; k < 3; ++k) {
        geometry->axes[0][k] = major[k];
        geometry->axes[1][k] = given[0] * (c[2] * level[k] - s[2] * upright[k]);
        geometry->axes[2][k] = given[2] * (s[2] * level[k] + c[2] * upright[k]);
    }
}

Status geometry_settle(RbfConfig *config, const Inputs *inputs) {
    const List *anisotropy = &config->anisotropy;
    int given = inputs->dimensions;
    bool sphere = config->surface == SURFACE_SPHERE;
    config->geometry = (Geometry){.given = given,
                                  .dimensions = given + sphere,
                                  .drifts = inputs->drifts,
                                  .sphere = sphere,
                                  .stretched = anisotropy->count > 0};
    if (sphere && given != 2)
        return FAIL(BAD_INPUT, "geometry=sphere takes longitude and latitude, but the points have %s",
                    label_count(given, "coordinate").text);
    if (sphere && larger(config->degree,
                         config->degree == NO_INTEGER ? radial_least_degree((Radial)config->kernel) : 0) > 1)
        return FAIL(BAD_INPUT, "geometry=sphere takes a degree of up to 1, as no points on a sphere "
                               "determine more; so it does not take kernel=quintic");
    if (!anisotropy->count) return OK;
    if (sphere)
        return FAIL(BAD_INPUT, "anisotropy has no meaning with geometry=sphere; project the points first");
    if (given == 2 ? anisotropy->count != 2 : given != 3 || anisotropy->count < 3 || anisotropy->count > 5)
        return FAIL(BAD_INPUT,
                    "anisotropy has %s, and the points %s; it is RATIO,ANGLE in 2-D, and "
                    "RATIO,ANGLE,VERTICAL_RATIO with any DIP and ROLL in 3-D",
                    label_count(anisotropy->count, "number").text, label_count(given, "coordinate").text);
    if (!(anisotropy->values[0] >= 1 && anisotropy->values[0] <= 1e6) ||
        (given > 2 && !(anisotropy->values[2] >= 1e-6 && anisotropy->values[2] <= 1e6)))
        return FAIL(BAD_INPUT, "anisotropy's RATIO is the major range over the minor one, from 1 to 1e6, and "
                               "any VERTICAL_RATIO must be from 1e-6 to 1e6");
    find_axes(&config->geometry, anisotropy);
    return OK;
}

Status geometry_refuse(const char *origin, int64_t row) {
    return FAIL(BAD_INPUT,
                "%s has a latitude beyond 90 degrees in row %" PRId64
                " (counted from 0); geometry=sphere takes longitude first, in degrees",
                origin, row);
}
