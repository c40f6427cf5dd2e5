/* Where a job estimates: at its queries, or on a grid. */
#include "math/portable.h"
#include "workloads/rbf/inputs.h"

double grid_node(const RbfConfig *config, int axis, int64_t node) {
    const double *ends = config->bounds.values + 2 * (int64_t)axis;
    double last = config->grid.values[axis] - 1;
    return node == 0              ? ends[0]
           : (double)node == last ? ends[1]
                                  : ends[0] + (double)node * ((ends[1] - ends[0]) / last);
}

static Status read_nodes(const Array *array, Slice rows, void *values) {
    const RbfConfig *config = array->source;
    double *coordinate = values;
    for (int64_t row = rows.first; row < rows.first + rows.count; ++row)
        for (int64_t axis = 0, rest = row; axis < array->columns;
             rest /= (int64_t)config->grid.values[axis++])
            *coordinate++ = grid_node(config, (int)axis, rest % (int64_t)config->grid.values[axis]);
    return OK;
}

static Status check_shape(RbfConfig *config, int dimensions) {
    List *grid = &config->grid;
    if (!grid->count) *grid = (List){1, {1}};
    if (dimensions >= ARRAY_RANK_LIMIT)
        return FAIL(BAD_INPUT, "a grid takes up to %d dimensions, and the points have %d; give queries",
                    ARRAY_RANK_LIMIT - 1, dimensions);
    if (grid->count != 1 && grid->count != dimensions)
        return FAIL(BAD_INPUT, "grid has %d numbers, but the points have %s; give one, or one for each",
                    grid->count, label_count(dimensions, "coordinate").text);
    for (; grid->count < dimensions; ++grid->count) grid->values[grid->count] = grid->values[0];
    if (config->bounds.count && config->bounds.count != 2 * dimensions)
        return FAIL(
            BAD_INPUT,
            "bounds has %d numbers; it must have %d, the least and the greatest of each coordinate in turn",
            config->bounds.count, 2 * dimensions);
    for (int k = 0; k < config->bounds.count; k += 2)
        if (config->bounds.values[k] > config->bounds.values[k + 1])
            return FAIL(BAD_INPUT, "bounds has %g before %g; the order is xmin,xmax,ymin,ymax,...",
                        config->bounds.values[k], config->bounds.values[k + 1]);
    return OK;
}

static Status lay_nodes(Inputs *inputs, const RbfConfig *config) {
    double nodes = 1;
    for (int axis = 0; axis < inputs->dimensions; ++axis) nodes *= config->grid.values[axis];
    if (!(nodes <= 0x1p46))
        return FAIL(BAD_INPUT, "%s %.3g nodes; the limit is 2^46",
                    config->cell > 0 ? "cell makes" : "grid has", nodes);
    inputs->targets = (Array){.origin = "the grid",
                              .rank = 2,
                              .shape = {(int64_t)nodes, inputs->dimensions},
                              .source = (void *)config,
                              .read = read_nodes};
    inputs->specs[RBF_QUERIES].columns = inputs->dimensions;
    return array_conform(&inputs->targets, &inputs->specs[RBF_QUERIES]);
}

/* What is typed outranks what the input file has. */
Status grid_check(Inputs *inputs, RbfConfig *config, Job *job) {
    Array *queries = &inputs->arrays[RBF_QUERIES];
    if (config->cell > 0 && config->grid.count) {
        if (job_has_argument(job, "cell") == job_has_argument(job, "grid"))
            return FAIL(BAD_INPUT, "grid and cell both give the nodes; keep one");
        if (job_has_argument(job, "grid")) config->cell = NAN;
    }
    const char *name = config->cell > 0 ? "cell" : "grid";
    if (array_given(queries) && (config->grid.count || config->cell > 0)) {
        bool typed = job_has_argument(job, name);
        if (typed == (job_has_argument(job, "queries") || job_has_argument(job, "query_count")))
            return FAIL(BAD_INPUT, "%s and %s both say where to estimate; keep one", name, queries->origin);
        if (typed) *queries = (Array){0};
        if (!typed) config->grid.count = config->bounds.count = 0, config->cell = NAN;
    }
    inputs->targets = *queries;
    if (config->cell > 0) config->grid.count = 0;
    if (config->grid.count || config->cell > 0) TRY(check_shape(config, inputs->dimensions));
    if (config->grid.count) return lay_nodes(inputs, config);
    bool ignored = config->bounds.count && (!job->ours || job_has_argument(job, "bounds"));
    return ignored ? job_warn(job, "bounds is ignored; it is used only with grid or cell") : OK;
}

/* Nodes start at the least of any given bounds, and else lie on multiples of the cell's size. */
static void space_nodes(RbfConfig *config, int axis, bool given) {
    double *ends = config->bounds.values + 2 * (int64_t)axis, cell = config->cell, slack = 1e-9;
    double pole = config->geometry.sphere && axis == 1 ? floor(90 / cell + slack) * cell : INFINITY;
    if (!given) ends[0] = fmax(floor(ends[0] / cell + slack) * cell, -pole), ends[1] = fmin(ends[1], pole);
    double steps = (ends[1] - ends[0]) / cell;
    steps = given ? floor(steps + slack) : fmax(ceil(steps - slack), 0);
    config->grid.values[axis] = steps + 1;
    if (!given || fabs(ends[0] + steps * cell - ends[1]) > slack * cell) ends[1] = ends[0] + steps * cell;
    if (!given) ends[1] = fmin(ends[1], 90 * (isinf(pole) ? INFINITY : 1));
}

/* A raster that says where it lies must have a node in the middle of each cell. Headers are often rounded, so
 * a hundredth of a cell is let pass. */
static Status match_raster(const Array *raster, const RbfConfig *config) {
    if (config->grid.count != 2 || !raster->dimensions[0].step || !raster->dimensions[1].step) return OK;
    const double *nodes = config->grid.values, *bounds = config->bounds.values;
    double middles[4];
    bool alike = true;
    for (int64_t k = 0; k < 4; ++k) {
        int64_t axis = k / 2, cells = raster->shape[1 - axis];
        const Dimension *along = &raster->dimensions[1 - axis];
        middles[k] = along->least + (k % 2 ? (double)(cells - 1) * along->step : 0);
        double offset = middles[k] - grid_node(config, (int)axis, k % 2 ? cells - 1 : 0);
        if (config->geometry.sphere && !axis) offset = remainder(offset, 360);
        alike &= (double)cells == nodes[axis] && fabs(offset) <= along->step / 100;
    }
    if (alike) return OK;
    return FAIL(BAD_INPUT,
                "%s has shape %s and lies on other nodes than grid=%.0f,%.0f bounds=%.12g,%.12g,%.12g,%.12g; "
                "resample it, or estimate in the middles of its cells with grid=%" PRId64 ",%" PRId64
                " bounds=%.12g,%.12g,%.12g,%.12g",
                raster->origin, array_shape_label(raster).text, nodes[0], nodes[1], bounds[0], bounds[1],
                bounds[2], bounds[3], raster->shape[1], raster->shape[0], middles[0], middles[1], middles[2],
                middles[3]);
}

static Status match_drift(Inputs *inputs, const RbfConfig *config) {
    const Array *drift = &inputs->arrays[RBF_QUERY_DRIFT];
    int64_t count = inputs->targets.rows;
    if (array_given(drift) && !inputs->drifts)
        return FAIL(BAD_INPUT, "%s needs drift, the same covariates at the points", drift->origin);
    if (!inputs->drifts || !count) return OK;
    if (!array_given(drift))
        return FAIL(BAD_INPUT, "drift needs query_drift, the same covariates where it estimates");
    TRY(match_raster(drift, config));
    bool as_grid = config->grid.count && drift->rank >= config->grid.count;
    for (int axis = 0; as_grid && axis < config->grid.count; ++axis)
        as_grid = (double)drift->shape[config->grid.count - 1 - axis] == config->grid.values[axis];
    bool as_rows = count == 1 || drift->shape[0] == count || (inputs->drifts == 1 && drift->shape[0] == 1);
    if (drift->rows == count * inputs->drifts && (as_grid || as_rows)) return OK;
    return FAIL(
        BAD_INPUT, "%s has shape %s; it must have %s for each of the %s%s", drift->origin,
        array_shape_label(drift).text, label_count(inputs->drifts, "number").text,
        label_count(count, config->grid.count ? "node" : "place").text,
        config->grid.count == 2
            ? label_print(", which are [%.0f,%.0f]", config->grid.values[1], config->grid.values[0]).text
            : "");
}

Status grid_lay(Inputs *inputs, RbfConfig *config, const double *bounds) {
    bool given = config->bounds.count > 0;
    if (config->grid.count && !given) {
        config->bounds.count = 2 * inputs->dimensions;
        memcpy(config->bounds.values, bounds, config->bounds.count * sizeof *bounds);
    }
    if (config->grid.count && config->geometry.sphere &&
        fmax(-config->bounds.values[2], config->bounds.values[3]) > 90)
        return FAIL(BAD_INPUT, "bounds has a latitude beyond 90 degrees; with geometry=sphere the order is "
                               "west,east,south,north");
    for (int axis = 0; config->cell > 0 && axis < inputs->dimensions; ++axis)
        space_nodes(config, axis, given);
    if (config->cell > 0) TRY(lay_nodes(inputs, config));
    return match_drift(inputs, config);
}
