#include "workloads/rbf/targets.h"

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

static Status check_grid(RbfConfig *config, int dimensions) {
    List *grid = &config->grid;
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

Status targets_open(Targets *targets, RbfConfig *config, Job *job, Inputs *inputs) {
    Array *queries = &inputs->arrays[RBF_QUERIES];
    int dimensions = inputs->dimensions;
    if (array_given(queries) && config->grid.count) {
        bool typed = job_has_argument(job, "grid");
        if (typed == (job_has_argument(job, "queries") || job_has_argument(job, "query_count")))
            return FAIL(BAD_INPUT, "grid and %s both say where to estimate; keep one", queries->origin);
        if (typed) *queries = (Array){0};
        if (!typed) config->grid.count = config->bounds.count = 0;
    }
    *targets = (Targets){.places = *queries, .rank = 1, .shape = {queries->rows}};
    if (!config->grid.count) return OK;
    TRY(check_grid(config, dimensions));
    double nodes = 1;
    for (int axis = 0; axis < dimensions; ++axis) {
        nodes *= config->grid.values[axis];
        targets->shape[dimensions - 1 - axis] = (int64_t)config->grid.values[axis];
    }
    if (nodes > 0x1p46) return FAIL(BAD_INPUT, "grid has %.3g nodes; the limit is 2^46", nodes);
    targets->rank = dimensions;
    targets->grid = config;
    targets->places = (Array){.origin = "the grid",
                              .rank = 2,
                              .shape = {(int64_t)nodes, dimensions},
                              .source = config,
                              .read = read_nodes};
    inputs->specs[RBF_QUERIES].columns = dimensions;
    return array_conform(&targets->places, &inputs->specs[RBF_QUERIES]);
}

void targets_bound(RbfConfig *config, const Samples *samples) {
    if (!config->grid.count || config->bounds.count) return;
    config->bounds.count = 2 * samples->dimensions;
    samples_bounds(samples, config->bounds.values);
}
