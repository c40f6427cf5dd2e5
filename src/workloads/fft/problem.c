/* The problem that the parameters and the field's shape pose. */
#include "math/spectra.h"
#include "workloads/fft/config.h"
#include <inttypes.h>

/* The field's axes, as the problem takes them. */
typedef struct {
    const Array *field;
    const List *axes;
    int components; /* the axis that counts them, or −1 */
    int last;       /* the last that is transformed */
    int64_t length[3];
    double wave[3];
    int slots[ARRAY_RANK_LIMIT]; /* each axis's place in the grid, or −1 */
} Axes;

static Status settle_length(FftConfig *config, Axes *axes) {
    int64_t *last = &axes->length[axes->axes->count - 1];
    if (config->length == NO_INTEGER && *last == 1)
        return FAIL(BAD_INPUT,
                    "the last of axes has one mode, which does not tell the result's size; give length");
    if (config->length == NO_INTEGER) config->length = 2 * (*last - 1);
    double values = (double)config->length;
    for (int axis = 0; axis < axes->field->rank; ++axis)
        values *= axis == axes->last ? 1 : (double)axes->field->shape[axis];
    if (values > 0x1p48)
        return FAIL(BAD_INPUT, "length=%" PRId64 " gives more values than the limit of 2^48", config->length);
    *last = config->length;
    return OK;
}

static Status settle_box(Problem *problem, List *box, Axes *axes) {
    int count = axes->axes->count;
    if (!box->count)
        for (; box->count < count; ++box->count) box->values[box->count] = (double)axes->length[box->count];
    if (box->count != 1 && box->count != count)
        return FAIL(BAD_INPUT, "box has %d lengths; it must have one, or one for each of axes, which are %d",
                    box->count, count);
    double longest = 0;
    for (int k = 0; k < box->count; ++k) longest = fmax(longest, box->values[k]);
    problem->shell_width = 2 * M_PI / longest;
    problem->volume = 1;
    for (int k = 0; k < count; ++k) {
        axes->wave[k] = longest / box->values[k % box->count];
        problem->volume *= box->values[k % box->count];
    }
    return OK;
}

/* Axes of length 1 are left out where that changes nothing. Of two that remain, neither is the grid's second.
 */
static void fill_grid(Problem *problem, Axes *axes) {
    bool halved = problem->operation == REAL_FORWARD || problem->operation == REAL_INVERSE;
    int kept[3], count = 0;
    for (int k = 0; k < axes->axes->count; ++k)
        if (axes->length[k] > 1 || (k == axes->axes->count - 1 && (halved || !count))) kept[count++] = k;
    for (int axis = 0; axis < ARRAY_RANK_LIMIT; ++axis) axes->slots[axis] = -1;
    for (int k = 0; k < count; ++k) {
        int slot = k == count - 1 ? 2 : k;
        axes->slots[(int)axes->axes->values[kept[k]]] = slot;
        problem->grid.length[slot] = axes->length[kept[k]];
        problem->grid.wave[slot] = axes->wave[kept[k]];
    }
}

/* Other axes join the batch: as inner ones, or as outer ones before one of the grid's. */
static Strides find_strides(Problem *problem, const Axes *axes, int64_t last) {
    Strides strides = {.last = last, .values = last * problem->grid.length[0] * problem->grid.length[1]};
    int64_t step = 1, gaps[4] = {1, 1, 1, 1}, gap_steps[4] = {0};
    int gap = 0;
    for (int axis = axes->field->rank - 1; axis >= 0; --axis) {
        int slot = axes->slots[axis];
        int64_t count = slot == 2 ? last : axes->field->shape[axis];
        if (slot >= 0) strides.step[slot] = step;
        if (slot >= 0) gap_steps[++gap] = step * count;
        if (slot < 0 && !(axis == 0 && axes->components == 0)) gaps[gap] *= count;
        step *= count;
    }
    problem->inner = gaps[0];
    for (int k = 0; k < 3; ++k) {
        problem->outer_shape[k] = k < gap ? gaps[gap - k] : 1;
        strides.outer_step[k] = k < gap ? gap_steps[gap - k] : 0;
    }
    problem->outer = problem->outer_shape[0] * problem->outer_shape[1] * problem->outer_shape[2];
    problem->field_step = axes->components == 0 ? step / axes->field->shape[0] : 0;
    return strides;
}

static void lay_out(Problem *problem, const FftConfig *config, const Axes *axes) {
    const Array *field = axes->field;
    int64_t length = problem->grid.length[2];
    problem->given =
        find_strides(problem, axes, problem->operation == REAL_INVERSE ? field->shape[axes->last] : length);
    problem->made = find_strides(problem, axes, problem->operation == REAL_FORWARD ? length / 2 + 1 : length);
    problem->planar = problem->operation == CROSS_SPECTRUM ? 2
                      : axes->components == 0              ? (int)field->shape[0]
                                                           : 1;
    problem->interleaved = axes->components > 0 ? (int)field->shape[axes->components] : 1;
    for (int c = 0; axes->components >= 0 && c < config->component_axes.count; ++c)
        problem->along[c] = axes->slots[(int)config->component_axes.values[c]];
    for (int axis = 0, k = 0; axis < field->rank; ++axis) {
        bool transformed = k < axes->axes->count && axes->axes->values[k] == axis;
        k += transformed;
        if (!problem->shells || (!transformed && axis != axes->components))
            problem->result_shape[problem->result_rank++] =
                axes->slots[axis] == 2 ? problem->made.last : field->shape[axis];
    }
    if (problem->shells) problem->result_shape[problem->result_rank++] = problem->shells;
}

static Status take_power(Problem *problem, Job *job, const Array *array) {
    SCOPED_POOL pool = {0};
    PowerTable table;
    TRY(power_table_read(&table, &pool, array));
    return power_table_knots(&table, &problem->grid, problem->shell_width, problem->volume, &job->pool,
                             &problem->draw);
}

static Status count_shells(Problem *problem) {
    const Grid *grid = &problem->grid;
    double shells = grid_shells(grid);
    if (shells > fmax((double)grid_points(grid), 0x1p20))
        return FAIL(BAD_INPUT,
                    "the sides of box are so unequal that the spectrum would have %.3g shells; the limit is "
                    "the number of points, or 2^20",
                    shells);
    problem->shells = (int64_t)shells;
    return OK;
}

static void summarise(const Problem *problem, const Axes *axes, char *text, size_t size) {
    *text = 0;
    text_append(text, size, "%s, ", choice_name(FFT_OPERATIONS, problem->operation).text);
    if (problem_items(problem) > 1) text_append(text, size, "%" PRId64 " times ", problem_items(problem));
    if (axes->components >= 0)
        text_append(text, size, "%d components of ", problem->planar * problem->interleaved);
    for (int k = 0; k < axes->axes->count; ++k)
        text_append(text, size, "%s%" PRId64, k ? " x " : "", axes->length[k]);
    text_append(text, size, " %s points in %s", problem->grid.real ? "real" : "complex",
                problem->grid.precision == F32 ? "f32" : "f64");
}

static double normalising_factor(const Problem *problem, int norm) {
    double points = (double)grid_points(&problem->grid);
    if (!operation_is_plain(problem->operation)) return 1;
    if (norm == NORM_ORTHO) return 1 / sqrt(points);
    return problem_is_forward(problem) == (norm == NORM_FORWARD) ? 1 / points : 1;
}

Status problem_settle(Problem *problem, FftConfig *config, Job *job, Array *arrays, Plan *plan) {
    Array field;
    Axes axes = {.field = &field, .axes = &config->axes};
    TRY(config_find_field(config, job, arrays, &field));
    TRY(axes_settle(config, job, &field, &axes.components));
    if (config->precision == NO_CHOICE) config->precision = field.holds_single ? F32 : F64;
    Operation operation = (Operation)config->operation;
    *problem = (Problem){
        .operation = operation,
        .grid = {.precision = (Precision)config->precision,
                 .real = operation_is_plain(operation) ? operation >= REAL_FORWARD : !field.holds_complex,
                 .length = {1, 1, 1}},
        .windowed = config->window > 0 && operation_has_shells(operation),
        .draw = {.seed = (uint64_t)config->seed, .fixed_amplitude = config->fixed_amplitude}};
    for (int k = 0; k < config->axes.count; ++k)
        axes.length[k] = field.shape[axes.last = (int)config->axes.values[k]];
    if (operation == REAL_INVERSE) TRY(settle_length(config, &axes));
    if (!operation_is_plain(operation)) TRY(settle_box(problem, &config->box, &axes));
    for (int k = 0; axes.components >= 0 && k < config->axes.count; ++k)
        if (axes_include(&config->falling_axes, (int)config->axes.values[k])) axes.wave[k] *= -1;
    fill_grid(problem, &axes);
    if (operation_has_shells(operation)) TRY(count_shells(problem));
    if (operation == RANDOM_FIELD) TRY(take_power(problem, job, &arrays[FFT_INPUT_POWER]));
    problem->factor = normalising_factor(problem, config->norm);
    lay_out(problem, config, &axes);
    summarise(problem, &axes, plan->summary, sizeof plan->summary);
    return OK;
}
