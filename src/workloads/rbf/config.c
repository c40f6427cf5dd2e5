#include "workloads/rbf/config.h"
#include "io/arrays/coding.h"
#include <math.h>

const Parameter rbf_parameters[] = {
    {PARAMETER(RbfConfig, kernel), .fallback = "thin_plate_spline", .choices = RADIALS,
     .help = "The radial function."},
    {PARAMETER(RbfConfig, epsilon), .range = "[1e-100, 1e100]", .choices = "auto",
     .help = "Multiplies distances; auto chooses it by leave-one-out error. Default: 1, for the first four "
             "kernels."},
    {PARAMETER(RbfConfig, degree), .range = "[-1, 64]",
     .help = "Of the added polynomial; -1 for none. Default: the least that the kernel needs, or 0."},
    {PARAMETER(RbfConfig, neighbors), .range = "[1, inf)",
     .help = "Interpolates each query from so many nearest points only."},
    {PARAMETER(RbfConfig, with_variance), .fallback = "false", .help = "Also gives the kriging variance."},
    {PARAMETER(RbfConfig, solver), .incidental = true, .fallback = "auto", .choices = "auto|dense|iterative",
     .help = "Of the global fit."},
    {PARAMETER(RbfConfig, tolerance), .fallback = "1e-6", .range = "(0, 1]",
     .help = "The largest residual at the points, relative to the values less their trend."},
    {PARAMETER(RbfConfig, grid), .integer = true, .range = "[1, 1e9]",
     .help = "Instead of queries: nodes on every axis, or on each, ends included."},
    {PARAMETER(RbfConfig, bounds), .needs = "grid", .help = "xmin,xmax,ymin,ymax,... Default: the points'."},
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
    {PARAMETER(RbfConfig, seed), .transient = true, .fallback = "0", .range = "[0, inf)", .needs = "generate",
     .help = "Of the random points and queries."},
    {0},
};

const Field rbf_arrays[] = {
    [RBF_POINTS] = {FIELD("points", FLAT), .matrix = true, .allows_gaps = true, .surveyed = true,
                    .range = "[-1e100, 1e100]", .help = "[n,d]: where the values were measured."},
    [RBF_VALUES] = {FIELD("values", FLAT), .planar = true, .allows_gaps = true, .surveyed = true,
                    .range = "[-1e100, 1e100]", .help = "[n] or [n,k]."},
    [RBF_SMOOTHING] = {FIELD("smoothing", 1), .allows_gaps = true, .range = "[0, inf)", .one_for_all = true,
                       .help = "One value, or one a point. Default: 0, which meets every value."},
    [RBF_QUERIES] = {FIELD("queries", FLAT), .surveyed = true, .range = "[-1e100, 1e100]",
                     .help = "[m,d]: where to estimate."},
    [RBF_ESTIMATE] = {FIELD("estimate", ANY_SHAPE), .role = ROLE_DERIVED, .rows_of = "queries",
                      .help = "[m] or [m,k]; on a grid, its shape with the last coordinate slowest."},
    [RBF_AXIS] = {FIELD("axis_N", ANY_SHAPE), .role = ROLE_DERIVED,
                  .help = "On a grid: the nodes along coordinate N, from 1."},
    [RBF_VARIANCE] = {FIELD("variance", ANY_SHAPE), .role = ROLE_DERIVED, .rows_of = "queries",
                      .help = "In the kernel's units, without the nugget."},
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
