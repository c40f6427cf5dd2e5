#include "workloads/rbf/config.h"
#include "io/arrays/coding.h"

const Parameter rbf_parameters[] = {
    {PARAMETER(RbfConfig, kernel), .fallback = "thin_plate_spline", .choices = RADIALS,
     .help = "The radial function. For kriging the default is spherical."},
    {PARAMETER(RbfConfig, nu), .range = "[0.1, 30]", .needs = "kernel=matern",
     .help = "Its smoothness. Default: 1.5."},
    {PARAMETER(RbfConfig, epsilon), .range = "[1e-100, 1e100]", .choices = "auto",
     .help = "Multiplies distances; auto chooses it by leave-one-out error. Default: 1, for the first four "
             "kernels."},
    {PARAMETER(RbfConfig, degree), .range = "[-1, 64]",
     .help = "Of the added polynomial; -1 for none. Default: the least that the kernel needs, or 0."},
    {PARAMETER(RbfConfig, neighbors), .range = "[1, inf)",
     .help = "Interpolates each query from so many nearest points only."},
    {PARAMETER(RbfConfig, with_variance), .fallback = "false",
     .help = "Also gives the kriging variance. For kriging of up to 5,000 points, or with neighbors, the "
             "default is true."},
    {PARAMETER(RbfConfig, cross_validate), .fallback = "false", .late = true,
     .help = "Also gives each point's leave-one-out error."},
    {PARAMETER(RbfConfig, sill), .range = "[1e-200, 1e200]",
     .help = "Kriging: the partial sill, which is without the nugget."},
    {PARAMETER(RbfConfig, range), .range = "[1e-100, 1e100]",
     .help = "Kriging: the covariance's length, along any major axis."},
    {PARAMETER(RbfConfig, nugget), .range = "[0, 1e200]",
     .help = "Kriging: the variance of a measurement's own noise. Default: 0."},
    {PARAMETER(RbfConfig, variogram), .choices = "fit",
     .help = "Kriging: fit, to find those of the three that are not given."},
    {PARAMETER(RbfConfig, bins), .range = "[1, 256]", .help = "Of the empirical variogram. Default: 15."},
    {PARAMETER(RbfConfig, cutoff), .range = "[1e-100, 1e100]",
     .help = "Where it ends. Default: a third of the points' diagonal."},
    {PARAMETER(RbfConfig, anisotropy),
     .help = "RATIO,ANGLE: the major range over the minor, and the major axis in degrees clockwise from "
             "north. In 3-D, RATIO,ANGLE,VERTICAL_RATIO with any DIP and ROLL."},
    {PARAMETER_AS("geometry", RbfConfig, surface), .fallback = "flat", .choices = "flat|sphere", .late = true,
     .help = "On the sphere, points are longitude and latitude in degrees, and distances are chords in km."},
    {PARAMETER(RbfConfig, realisations), .range = "[0, 65535]",
     .help = "Kriging: also draws so many conditional Gaussian fields."},
    {PARAMETER(RbfConfig, solver), .incidental = true, .fallback = "auto", .choices = "auto|dense|iterative",
     .help = "Of the global fit."},
    {PARAMETER(RbfConfig, product), .incidental = true, .transient = true, .fallback = "auto",
     .choices = "auto|fast|direct", .help = "How an iterative fit sums over the points."},
    {PARAMETER(RbfConfig, tolerance), .fallback = "1e-6", .range = "(0, 1]",
     .help = "The largest residual at the points, relative to the values less their trend."},
    {PARAMETER(RbfConfig, grid), .integer = true, .range = "[1, 1e9]",
     .help = "Instead of queries: nodes on every axis, or on each, ends included."},
    {PARAMETER(RbfConfig, cell), .transient = true, .range = "[1e-100, 1e100]",
     .help = "Instead of grid: the distance between its nodes."},
    {PARAMETER(RbfConfig, bounds), .help = "Of the grid: xmin,xmax,ymin,ymax,... Default: the points'."},
    {PARAMETER_AS("_chooses_smoothing", RbfConfig, chooses_smoothing)},
    {PARAMETER_AS("_keeps_repeats", RbfConfig, keeps_repeats), .fallback = "false", .transient = true,
     .incidental = true},
    MISSING_PARAMETER(RbfConfig),
    {PARAMETER(RbfConfig, fit), .transient = true, .path = true,
     .help = "Instead of points and values: an earlier result.h5."},
    {PARAMETER(RbfConfig, generate), .transient = true, .choices = "franke",
     .help = "Instead of points and values: franke, that function at random points of the unit cube."},
    {PARAMETER(RbfConfig, count), .transient = true, .range = "[1, 2147483647]", .needs = "generate",
     .help = "Of those points."},
    {PARAMETER(RbfConfig, dimensions), .transient = true, .fallback = "2", .range = "[1, 1024]",
     .needs = "generate", .help = "Of the cube."},
    {PARAMETER(RbfConfig, query_count), .transient = true, .range = "[0, 1e14]", .needs = "generate",
     .help = "Random queries in it. Default: none."},
    {PARAMETER(RbfConfig, seed), .fallback = "0", .range = "[0, inf)",
     .help = "Of the realisations, and of random points and queries."},
    {0},
};

const Field rbf_arrays[] = {
    [RBF_POINTS] = {FIELD("points", FLAT), .matrix = true, .allows_gaps = true, .surveyed = true,
                    .range = "[-1e100, 1e100]", .help = "[n,d]: where the values were measured."},
    [RBF_VALUES] = {FIELD("values", FLAT), .allows_gaps = true, .surveyed = true, .range = "[-1e100, 1e100]",
                    .help = "[n] or [n,k]."},
    [RBF_SMOOTHING] = {FIELD("smoothing", 1), .allows_gaps = true, .range = "[0, inf)", .one_for_all = true,
                       .word = "auto",
                       .help = "One value, or one a point; auto chooses it by leave-one-out error. Default: "
                               "0, which meets every value."},
    [RBF_DRIFT] = {FIELD("drift", FLAT), .allows_gaps = true, .surveyed = true, .range = "[-1e100, 1e100]",
                   .help = "[n] or [n,q]: covariates at the points, on which the mean depends linearly."},
    [RBF_QUERIES] = {FIELD("queries", FLAT), .surveyed = true, .range = "[-1e100, 1e100]",
                     .help = "[m,d]: where to estimate."},
    [RBF_QUERY_DRIFT] =
        {FIELD("query_drift", FLAT), .allows_gaps = true, .surveyed = true, .range = "[-1e100, 1e100]",
         .help = "The same covariates there: [m] or [m,q], or in the shape of the grid's estimate."},
    [RBF_ESTIMATE] = {FIELD("estimate", ANY_SHAPE), .role = ROLE_DERIVED, .rows_of = "queries",
                      .help = "[m] or [m,k]; on a grid, its shape with the last coordinate slowest."},
    [RBF_AXIS] = {FIELD("axis_N", ANY_SHAPE), .role = ROLE_DERIVED,
                  .help = "On a grid: the nodes along coordinate N, from 1."},
    [RBF_VARIANCE] =
        {FIELD("variance", ANY_SHAPE), .role = ROLE_DERIVED, .rows_of = "queries",
         .help = "With a sill, in the data's units and with the nugget; else in the kernel's, and without."},
    [RBF_REALISATION] = {FIELD("realisation", ANY_SHAPE), .role = ROLE_DERIVED,
                         .help = "[realisations, ...]: each in the estimate's shape."},
    [RBF_WEIGHTS] = {FIELD("weights", FLAT), .role = ROLE_DERIVED, .help = "[n] or [n,k], of a global fit."},
    [RBF_POLYNOMIAL] = {FIELD("polynomial", FLAT), .role = ROLE_DERIVED,
                        .help = "Its polynomial's coefficients."},
    {0},
};

int radial_least_degree(Radial radial) {
    if (radial == RADIAL_QUINTIC) return 2;
    if (radial == RADIAL_THIN_PLATE || radial == RADIAL_CUBIC) return 1;
    return radial == RADIAL_LINEAR || radial == RADIAL_MULTIQUADRIC ? 0 : -1;
}

Status rbf_settle_kernel(RbfConfig *config, Job *job) {
    Label name = choice_name(RADIALS, config->kernel);
    if (radial_is_scale_free(config->kernel) && config->epsilon == 0)
        TRY(job_warn(
            job,
            "epsilon=auto is ignored, as %s has no shape to choose; it is used by kernels such as gaussian",
            name.text));
    if (radial_is_scale_free(config->kernel) && !(config->epsilon > 0)) config->epsilon = 1;
    if (isnan(config->epsilon))
        return FAIL(BAD_INPUT, "kernel=%s needs epsilon, one over its width; give a number, or epsilon=auto",
                    name.text);
    int least = radial_least_degree((Radial)config->kernel);
    if (config->kernel == RADIAL_MATERN && isnan(config->nu)) config->nu = 1.5;
    if (config->geometry.drifts && config->degree == -1)
        return FAIL(BAD_INPUT, "drift needs degree=0 or more");
    if (config->product == PRODUCT_FAST && config->geometry.dimensions > 3)
        return FAIL(BAD_INPUT, "product=fast takes up to 3 coordinates, and the points have %d",
                    config->geometry.dimensions);
    if (config->degree == NO_INTEGER) config->degree = least > 0 ? least : 0;
    if (config->degree < least)
        TRY(job_warn(job, "degree is below %d, which %s needs to be sure of one solution", least, name.text));
    if (config->degree < least && config->with_variance)
        return FAIL(BAD_INPUT, "kernel=%s has a variance only from degree=%d on", name.text, least);
    if (rbf_is_local(config) && config->solver != SOLVER_AUTO)
        TRY(job_warn(job, "solver is ignored; it is used only without neighbors"));
    if (!rbf_is_local(config) && config->solver == SOLVER_ITERATIVE && config->with_variance)
        return FAIL(BAD_INPUT, "with_variance needs solver=dense, or neighbors");
    if (!rbf_is_local(config) && config->solver == SOLVER_ITERATIVE && config->degree < least)
        return FAIL(BAD_INPUT, "solver=iterative needs degree=%d or more with kernel=%s", least, name.text);
    return OK;
}
