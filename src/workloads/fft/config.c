#include "workloads/fft/config.h"
#include "io/arrays/coding.h"
#include "math/fft.h"
#include <inttypes.h>

#define OPERATIONS "forward|inverse|real_forward|real_inverse|spectrum|poisson"
enum { NORM_BACKWARD, NORM_ORTHO, NORM_FORWARD };

const Parameter fft_parameters[] = {
    {PARAMETER(FftConfig, operation), .fallback = "forward", .choices = OPERATIONS,
     .help = "What to compute."},
    {PARAMETER(FftConfig, axes), .integer = true,
     .help = "One to three consecutive axes to transform, from 0; the others are a batch. Default: all."},
    {PARAMETER(FftConfig, norm), .fallback = "backward", .choices = "backward|ortho|forward",
     .needs = "operation=forward|inverse|real_forward|real_inverse",
     .help = "Which direction divides by the number of points."},
    {PARAMETER(FftConfig, length), .range = "[1, 1e14]", .needs = "operation=real_inverse",
     .help = "The real result's size along the last of axes. Default: 2 (m - 1) for m modes."},
    {PARAMETER(FftConfig, box), .range = "[1e-90, 1e90]", .needs = "operation=spectrum|poisson",
     .help = "The periodic box: one length, or one for each of axes. Default: one unit a sample."},
    {PARAMETER(FftConfig, precision), .choices = "f64|f32",
     .help = "Of the arithmetic and the result. Default: the field's."},
    MISSING_PARAMETER(FftConfig),
    {PARAMETER(FftConfig, generate), .choices = "noise",
     .help = "Instead of a field: noise, which is standard normal in each part."},
    {PARAMETER(FftConfig, shape), .integer = true, .range = "[1, inf)", .needs = "generate",
     .help = "Of the noise."},
    {PARAMETER(FftConfig, seed), .fallback = "0", .range = "[0, inf)", .needs = "generate",
     .help = "Of the noise."},
    {0},
};

const Field fft_arrays[] = {
    [FFT_FIELD] = {FIELD("field", FLAT), .allows_complex = true, .surveyed = true,
                   .help = "Real or complex, of any shape."},
    [FFT_TRANSFORM] = {FIELD("transform", ANY_SHAPE), .role = ROLE_DERIVED, .rows_of = "field",
                       .help = "As NumPy's fftn, ifftn, rfftn or irfftn."},
    [FFT_K] = {FIELD("k", ANY_SHAPE), .role = ROLE_DERIVED,
               .help = "[shells]: the wave number in the middle of each shell of a spectrum."},
    [FFT_MODES] = {FIELD("modes", ANY_SHAPE), .role = ROLE_DERIVED,
                   .help = "[shells]: how many modes it holds."},
    [FFT_POWER] = {FIELD("power", ANY_SHAPE), .role = ROLE_DERIVED,
                   .help = "[batch..., shells]: their mean power. Also as spectrum.csv."},
    [FFT_POTENTIAL] = {FIELD("potential", ANY_SHAPE), .role = ROLE_DERIVED, .rows_of = "field",
                       .help = "Its Laplacian is the field less its mean."},
    {0},
};

static Status describe_noise(const FftConfig *config, Array *field) {
    const List *shape = &config->shape;
    if (!shape->count) return FAIL(BAD_INPUT, "generate=noise needs a shape, such as shape=256,256");
    double values = 1;
    for (int axis = 0; axis < shape->count; ++axis) values *= shape->values[axis];
    if (shape->count > ARRAY_RANK_LIMIT || values > 0x1p48)
        return FAIL(BAD_INPUT, "shape has %d axes and %.3g values; the limits are %d and 2^48", shape->count,
                    values, ARRAY_RANK_LIMIT);
    *field = (Array){
        .origin = "the noise", .rank = shape->count, .holds_complex = config->operation != REAL_FORWARD};
    for (int axis = 0; axis < shape->count; ++axis) field->shape[axis] = (int64_t)shape->values[axis];
    return OK;
}

static Status find_field(const FftConfig *config, Job *job, Array *field) {
    if (config->generate != NO_CHOICE)
        return array_given(field)
                   ? FAIL(BAD_INPUT, "generate and %s both give the field; keep one", field->origin)
                   : describe_noise(config, field);
    if (!array_given(field)) return resolve_missing(job, &fft_arrays[FFT_FIELD], ", or generate=noise");
    if (!field->rank || !field->rows)
        return FAIL(BAD_INPUT, "%s has shape %s; it must have at least one axis and one value", field->origin,
                    array_shape_label(field).text);
    if (field->holds_complex && config->operation == REAL_FORWARD)
        return FAIL(BAD_INPUT, "%s is complex, but real_forward takes a real field; use operation=forward",
                    field->origin);
    return OK;
}

static Status settle_axes(List *axes, const Array *field) {
    if (!axes->count && field->rank > 3)
        return FAIL(BAD_INPUT, "%s has shape %s; name up to three of its axes, as in axes=0,1,2",
                    field->origin, array_shape_label(field).text);
    if (!axes->count)
        for (; axes->count < field->rank; ++axes->count) axes->values[axes->count] = axes->count;
    if (axes->count > 3) return FAIL(BAD_INPUT, "axes names %d axes; the limit is three", axes->count);
    for (int k = 0; k < axes->count; ++k) {
        double *axis = &axes->values[k];
        if (*axis < -field->rank || *axis >= field->rank)
            return FAIL(BAD_INPUT, "axes has %g, but %s has shape %s; count its axes from 0", *axis,
                        field->origin, array_shape_label(field).text);
        if (*axis < 0) *axis += field->rank;
        if (k && *axis != axis[-1] + 1)
            return FAIL(BAD_INPUT,
                        "axes has %g after %g; they must be consecutive and rising, as in axes=1,2", *axis,
                        axis[-1]);
    }
    return OK;
}

static Status settle_length(Problem *problem, FftConfig *config) {
    int64_t *last = &problem->length[problem->rank - 1];
    if (config->length == NO_INTEGER && *last == 1)
        return FAIL(BAD_INPUT,
                    "the last of axes has one mode, which does not tell the result's size; give length");
    if (config->length == NO_INTEGER) config->length = 2 * (*last - 1);
    int64_t lines = problem_items(problem) * (problem->given / *last);
    if ((double)lines * (double)config->length > 0x1p48)
        return FAIL(BAD_INPUT, "length=%" PRId64 " gives more values than the limit of 2^48", config->length);
    *last = config->length;
    return OK;
}

static Status settle_box(Problem *problem, List *box) {
    if (!box->count)
        for (; box->count < problem->rank; ++box->count)
            box->values[box->count] = (double)problem->length[box->count];
    if (box->count != 1 && box->count != problem->rank)
        return FAIL(BAD_INPUT, "box has %d lengths; it must have one, or one for each of axes, which are %d",
                    box->count, problem->rank);
    double longest = 0;
    for (int k = 0; k < box->count; ++k) longest = fmax(longest, box->values[k]);
    problem->shell_width = 2 * M_PI / longest;
    problem->volume = 1;
    for (int axis = 0; axis < problem->rank; ++axis) {
        problem->wave[axis] = longest / box->values[axis % box->count];
        problem->volume *= box->values[axis % box->count];
    }
    return OK;
}

/* It sums as the kernels do, from the last axis, so that the corner cannot round into a further shell. */
static Status count_shells(Problem *problem) {
    double corner2 = 0;
    for (int axis = problem->rank - 1; axis >= 0; --axis) {
        int64_t highest = problem->length[axis] / 2;
        double wave = problem->wave[axis] * (double)highest;
        corner2 += wave * wave;
    }
    double shells = shell_of(corner2) + 1;
    if (shells > fmax((double)problem->points, 0x1p20))
        return FAIL(BAD_INPUT,
                    "the sides of box are so unequal that the spectrum would have %.3g shells; the limit is "
                    "the number of points, or 2^20",
                    shells);
    problem->shells = (int64_t)shells;
    return OK;
}

static void shape_result(Problem *problem, const Array *field, int first) {
    int last = first + problem->rank - 1;
    int64_t length = problem_last_length(problem),
            kept = problem->operation == REAL_FORWARD ? length / 2 + 1 : length;
    for (int axis = 0; axis < field->rank; ++axis)
        if (problem->operation != SPECTRUM || axis < first || axis > last)
            problem->result_shape[problem->result_rank++] = axis == last ? kept : field->shape[axis];
    if (problem->operation == SPECTRUM) problem->result_shape[problem->result_rank++] = problem->shells;
    problem->made = problem->operation == SPECTRUM ? problem->shells : problem->points / length * kept;
}

static void summarise(const Problem *problem, char *text, size_t size) {
    *text = 0;
    text_append(text, size, "%s, ", choice_name(OPERATIONS, problem->operation).text);
    if (problem_items(problem) > 1) text_append(text, size, "%" PRId64 " times ", problem_items(problem));
    for (int axis = 0; axis < problem->rank; ++axis)
        text_append(text, size, "%s%" PRId64, axis ? " x " : "", problem->length[axis]);
    text_append(text, size, " %s points in %s", problem->real ? "real" : "complex",
                problem->precision == F32 ? "f32" : "f64");
}

static void drop_trivial_axes(Problem *problem) {
    bool halved = problem->operation == REAL_FORWARD || problem->operation == REAL_INVERSE;
    int kept = 0;
    for (int axis = 0; axis < problem->rank; ++axis) {
        if (problem->length[axis] == 1 && !(axis == problem->rank - 1 && (halved || !kept))) continue;
        problem->length[kept] = problem->length[axis];
        problem->wave[kept++] = problem->wave[axis];
    }
    problem->rank = kept;
}

static double normalising_factor(const Problem *problem, int norm) {
    if (problem->operation >= SPECTRUM) return 1;
    if (norm == NORM_ORTHO) return 1 / sqrt((double)problem->points);
    return problem_is_forward(problem) == (norm == NORM_FORWARD) ? 1 / (double)problem->points : 1;
}

Status problem_settle(Problem *problem, FftConfig *config, Job *job, const Array *given, Plan *plan) {
    Array field = *given;
    TRY(find_field(config, job, &field));
    TRY(settle_axes(&config->axes, &field));
    if (config->precision == NO_CHOICE) config->precision = field.holds_single ? F32 : F64;
    Operation operation = (Operation)config->operation;
    bool real = operation >= SPECTRUM ? !field.holds_complex : operation >= REAL_FORWARD;
    *problem = (Problem){.operation = operation,
                         .precision = (Precision)config->precision,
                         .real = real,
                         .outer = 1,
                         .inner = 1,
                         .points = 1,
                         .given = 1};
    int first = (int)config->axes.values[0];
    for (int axis = 0; axis < field.rank; ++axis) {
        if (axis < first)
            problem->outer *= field.shape[axis];
        else if (problem->rank < config->axes.count)
            problem->given *= problem->length[problem->rank++] = field.shape[axis];
        else
            problem->inner *= field.shape[axis];
    }
    if (operation == REAL_INVERSE) TRY(settle_length(problem, config));
    for (int axis = 0; axis < problem->rank; ++axis) problem->points *= problem->length[axis];
    if (operation >= SPECTRUM) TRY(settle_box(problem, &config->box));
    if (operation == SPECTRUM) TRY(count_shells(problem));
    problem->factor = normalising_factor(problem, config->norm);
    shape_result(problem, &field, first);
    summarise(problem, plan->summary, sizeof plan->summary);
    drop_trivial_axes(problem);
    return OK;
}
