#include "workloads/rbf/inputs.h"
#include "io/arrays/views.h"
#include "math/philox.h"

enum { COLUMN_LIMIT = 1 << 16, DRIFT_LIMIT = 256 };

/* A test function (Franke 1979). Further axes tilt its hills, and a line cuts through the middle. */
static double franke(const double *point, int dimensions) {
    double x = 9 * point[0], y = 9 * (dimensions > 1 ? point[1] : 0.5), tilt = 1;
    for (int axis = 2; axis < dimensions; ++axis) tilt += (point[axis] - 0.5) * (point[axis] - 0.5);
    return tilt * (0.75 * exp(-((x - 2) * (x - 2) + (y - 2) * (y - 2)) / 4) +
                   0.75 * exp(-(x + 1) * (x + 1) / 49 - (y + 1) / 10) +
                   0.5 * exp(-((x - 7) * (x - 7) + (y - 3) * (y - 3)) / 4) -
                   0.2 * exp(-(x - 4) * (x - 4) - (y - 7) * (y - 7)));
}

static Status read_generated(const Array *array, Slice rows, void *out) {
    const RbfConfig *config = array->source;
    bool queries = same_name(array->spec->name, rbf_arrays[RBF_QUERIES].name);
    int dimensions = (int)config->dimensions;
    double *values = out, point[RADIAL_DIMENSION_LIMIT] = {0};
    for (int64_t row = 0; row < rows.count; ++row) {
        Draws draws = {.seed = (uint64_t)config->seed,
                       .item = (uint64_t)(rows.first + row),
                       .drawn = queries ? RADIAL_DIMENSION_LIMIT : 0};
        for (int axis = 0; axis < dimensions; ++axis) point[axis] = draw_uniform(&draws);
        if (array->rank == 1)
            values[row] = franke(point, dimensions);
        else
            memcpy(values + row * dimensions, point, dimensions * sizeof *point);
    }
    return OK;
}

static Status generate(RbfConfig *config, Array *arrays, int which, int64_t rows) {
    if (array_given(&arrays[which]))
        return FAIL(BAD_INPUT, "generate and %s both give the %s; keep one", arrays[which].origin,
                    rbf_arrays[which].name);
    arrays[which] = (Array){.origin = "generate=franke",
                            .rank = which == RBF_VALUES ? 1 : 2,
                            .shape = {rows, config->dimensions},
                            .generated = true,
                            .source = config,
                            .read = read_generated};
    return OK;
}

static Status generate_all(RbfConfig *config, Array *arrays) {
    if (config->fit) return FAIL(BAD_INPUT, "generate and fit both give the points; keep one");
    if (config->count == NO_INTEGER)
        return FAIL(BAD_INPUT, "generate=franke needs count, the number of points");
    TRY(generate(config, arrays, RBF_POINTS, config->count));
    TRY(generate(config, arrays, RBF_VALUES, config->count));
    return config->query_count > 0 ? generate(config, arrays, RBF_QUERIES, config->query_count) : OK;
}

static void close_job(void *job) {
    job_close(job);
}

static Status open_earlier(const char *path, Job *job, Job **earlier) {
    TRY(job_note_file(job, path));
    TRY(POOL_ALLOCATE(&job->pool, *earlier, 1));
    Status status = job_open(*earlier, path, NULL, 0);
    TRY(pool_defer(&job->pool, close_job, *earlier));
    if (status != OK) return FAIL(status, "fit: %s", status_message());
    const Entry *entry = job_find(*earlier, "workload");
    const char *workload = "";
    if (entry) TRY(job_text(*earlier, entry, &workload));
    if ((*earlier)->ours && same_name(workload, "rbf") && job_find(*earlier, rbf_arrays[RBF_ESTIMATE].name))
        return OK;
    return FAIL(BAD_INPUT, "fit: %s is not the result.h5 of an rbf job", path);
}

static Status take_earlier_fit(Inputs *inputs, RbfConfig *config, Job *job) {
    static const char *const fixed[] = {
        "points", "values", "smoothing", "drift",     "kernel", "epsilon", "degree",     "neighbors", "nu",
        "sill",   "range",  "nugget",    "variogram", "bins",   "cutoff",  "anisotropy", "geometry",  NULL};
    Job *earlier = NULL;
    RbfConfig old;
    TRY(open_earlier(config->fit, job, &earlier));
    TRY(resolve_known(earlier, rbf_parameters, &old));
    for (const char *const *name = fixed; *name; ++name)
        if (job_find(job, *name))
            TRY(job_warn(job, "%s is ignored; it is used only without fit, which has its own", *name));
    config->kernel = old.kernel, config->epsilon = old.epsilon, config->nu = old.nu;
    config->degree = old.degree, config->neighbors = old.neighbors;
    config->sill = old.sill, config->range = old.range, config->nugget = old.nugget;
    config->variogram = old.variogram, config->bins = old.bins, config->cutoff = old.cutoff;
    config->anisotropy = old.anisotropy, config->surface = old.surface;
    config->chooses_smoothing = old.chooses_smoothing;
    if (!job_find(job, "tolerance")) config->tolerance = old.tolerance;
    if (!job_find(job, "with_variance")) config->with_variance = old.with_variance;

    for (int k = 0; k < RBF_ARRAYS; ++k)
        inputs->specs[k].role = k >= RBF_QUERIES && k <= RBF_REALISATION ? ROLE_DERIVED : ROLE_INPUT;
    inputs->arrays[RBF_DRIFT] = (Array){0};
    TRY(resolve_arrays(earlier, inputs->specs, inputs->arrays));
    for (int k = 0; k < RBF_ARRAYS; ++k)
        if (inputs->specs[k].role != ROLE_DERIVED) inputs->arrays[k].axis_order = AXES_IN_ORDER;
    if (config->solver == SOLVER_AUTO && !rbf_is_local(config) && !config->with_variance)
        config->solver = old.solver;
    (void)job_run_numbers(earlier, "order", H5T_NATIVE_INT, 1, &config->earlier_order);
    if (job_run_numbers(earlier, "residual", H5T_NATIVE_DOUBLE, 1, &config->earlier_residual)) return OK;
    return FAIL(BAD_INPUT, "fit: %s is damaged: it has no /run residual", config->fit);
}

static Status conform(Inputs *inputs, int which, int64_t columns, int limit) {
    Array *array = &inputs->arrays[which];
    if (columns < 1 || columns > limit)
        return FAIL(BAD_INPUT, "%s has shape %s; it must have one row an item, and from 1 to %d columns",
                    array->origin, array_shape_label(array).text, limit);
    inputs->specs[which].columns = (int)columns;
    return array_conform(array, &inputs->specs[which]);
}

static bool has_extent(const Array *array, int64_t extent) {
    return array->rank ? array->shape[0] == extent || array->shape[array->rank - 1] == extent : extent == 1;
}

/* MATLAB, Julia and Fortran write [d,n], which shows in a length that the values share. */
static Status conform_samples(Inputs *inputs) {
    Array *points = &inputs->arrays[RBF_POINTS], *values = &inputs->arrays[RBF_VALUES];
    const int64_t *shape = points->shape;
    bool reversed = points->axis_order == AXES_REVERSED ||
                    (points->axis_order == AXES_UNKNOWN && has_extent(values, shape[1]) &&
                     (shape[0] == 1 || !has_extent(values, shape[0])));
    TRY(conform(inputs, RBF_POINTS, points->rank < 2 ? 1 : shape[!reversed], RADIAL_DIMENSION_LIMIT));
    reversed = values->axis_order == AXES_REVERSED ||
               (values->shape[0] != points->rows && values->shape[1] == points->rows);
    TRY(conform(inputs, RBF_VALUES, values->rank < 2 ? 1 : values->shape[!reversed], COLUMN_LIMIT));
    inputs->dimensions = points->columns;
    inputs->columns = values->columns;
    inputs->specs[RBF_VALUES].matrix = values->rank == 2 && (values->columns > 1 || !reversed);
    if (points->rows < 1 || points->rows > INT32_MAX)
        return FAIL(BAD_INPUT, "%s has %s; it must have from 1 to 2^31 - 1", points->origin,
                    label_count(points->rows, "point").text);
    TRY(array_match(values, points));
    Array *drift = &inputs->arrays[RBF_DRIFT];
    if (array_given(drift)) {
        reversed = drift->axis_order == AXES_REVERSED ||
                   (drift->shape[0] != points->rows && drift->shape[1] == points->rows);
        TRY(conform(inputs, RBF_DRIFT, drift->rank < 2 ? 1 : drift->shape[!reversed], DRIFT_LIMIT));
        TRY(array_match(drift, points));
        inputs->drifts = drift->columns;
    }
    return array_match(&inputs->arrays[RBF_SMOOTHING], points);
}

Status inputs_open(Inputs *inputs, RbfConfig *config, Job *job, Array *arrays) {
    *inputs = (Inputs){.arrays = arrays};
    memcpy(inputs->specs, rbf_arrays, sizeof inputs->specs);
    if (config->generate != NO_CHOICE) TRY(generate_all(config, arrays));
    if (config->fit) TRY(take_earlier_fit(inputs, config, job));
    if (!array_given(&arrays[RBF_POINTS]))
        return resolve_missing(job, &rbf_arrays[RBF_POINTS], " or points=TABLE:x,y");
    if (!array_given(&arrays[RBF_VALUES]))
        return resolve_missing(job, &rbf_arrays[RBF_VALUES], " or values=TABLE:z");
    TRY(conform_samples(inputs));
    TRY(array_from_south(&job->pool, &arrays[RBF_QUERY_DRIFT]));
    Array *queries = &arrays[RBF_QUERIES];
    if (!array_given(queries)) return OK;
    if (queries->rank == 1 && !queries->shape[0]) queries->shape[queries->rank++] = inputs->dimensions;
    if (queries->table && (queries->rank == 1 ? 1 : queries->shape[1]) != inputs->dimensions)
        return FAIL(BAD_INPUT, "%s has shape %s, but the points have %s; select as many columns",
                    queries->origin, array_shape_label(queries).text,
                    label_count(inputs->dimensions, "coordinate").text);
    return conform(inputs, RBF_QUERIES, inputs->dimensions, RADIAL_DIMENSION_LIMIT);
}
