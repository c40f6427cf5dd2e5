#include "workloads/fft/config.h"
#include "io/arrays/coding.h"
#include "io/arrays/views.h"

#define SPECTRA "spectrum|energy_spectrum|cross_spectrum"

const Parameter fft_parameters[] = {
    {PARAMETER(FftConfig, operation), .fallback = "forward", .choices = FFT_OPERATIONS,
     .help = "What to compute."},
    {PARAMETER(FftConfig, select), .transient = true,
     .help = "The part of each dataset to take, by an index or a range on each axis: 5 is one time, and "
             "5,:,0:64 a part of it."},
    {PARAMETER(FftConfig, axes), .integer = true,
     .help = "One to three rising axes to transform, from 0; the others are a batch. Default: all but that "
             "of stacked datasets or components."},
    {PARAMETER(FftConfig, component_axes), .integer = true, .needs = "operation=energy_spectrum",
     .help = "The axis that each component points along. Default: by the names of the dimensions, or else in "
             "the order of axes."},
    {PARAMETER(FftConfig, falling_axes), .integer = true, .needs = "operation=energy_spectrum",
     .help = "Axes whose index runs against their component, as from north to south. Default: those whose "
             "coordinates fall."},
    {PARAMETER(FftConfig, norm), .fallback = "backward", .choices = "backward|ortho|forward",
     .needs = "operation=forward|inverse|real_forward|real_inverse",
     .help = "Which direction divides by the number of points."},
    {PARAMETER(FftConfig, length), .range = "[1, 1e14]", .needs = "operation=real_inverse",
     .help = "The real result's size along the last of axes. Default: 2 (m - 1) for m modes."},
    {PARAMETER(FftConfig, box), .range = "[1e-90, 1e90]",
     .needs = "operation=" SPECTRA "|poisson|random_field",
     .help = "The periodic box: one length, or one for each of axes. Default: one unit a sample."},
    {PARAMETER(FftConfig, window), .fallback = "none", .choices = "none|hann", .late = true,
     .needs = "operation=" SPECTRA, .help = "Tapers a field that is not periodic, along each of axes."},
    {PARAMETER(FftConfig, precision), .choices = "f64|f32",
     .help = "Of the arithmetic and the result. Default: the field's."},
    MISSING_PARAMETER(FftConfig),
    {PARAMETER(FftConfig, generate), .choices = "noise",
     .help = "Instead of a field: noise, which is standard normal in each part."},
    {PARAMETER(FftConfig, shape), .integer = true, .range = "[1, inf)",
     .help = "Of the noise or the random field."},
    {PARAMETER(FftConfig, seed), .fallback = "0", .range = "[0, inf)",
     .help = "Of the noise or the random field."},
    {PARAMETER(FftConfig, fixed_amplitude), .late = true, .needs = "operation=random_field",
     .help = "Whether each mode has exactly its power, and only its phase is random."},
    {0},
};

#define RESULT(name) FIELD(name, ANY_SHAPE), .role = ROLE_DERIVED
const Field fft_arrays[] = {
    [FFT_FIELD] = {FIELD("field", FLAT), .allows_complex = true, .surveyed = true, .rows_of = "field",
                   .help = "Real or complex, of any shape. FILE:u,v,w stacks datasets along a new first "
                           "axis. It is the result of random_field."},
    [FFT_SECOND_FIELD] = {FIELD("second_field", FLAT), .allows_complex = true, .surveyed = true,
                          .help = "For cross_spectrum, with the field's shape."},
    [FFT_INPUT_POWER] = {POWER_TABLE_FIELD, .help = "For random_field: rows of k and P, with k rising."},
    [FFT_TRANSFORM] = {RESULT("transform"), .rows_of = "field",
                       .help = "As NumPy's fftn, ifftn, rfftn or irfftn."},
    [FFT_POTENTIAL] = {RESULT("potential"), .rows_of = "field",
                       .help = "Its Laplacian is the field less its mean."},
    [FFT_K] = {RESULT("k"), .help = "[shells]: the wave number in the middle of each shell. A spectrum is "
                                    "also written as spectrum.csv."},
    [FFT_MODES] = {RESULT("modes"), .help = "[shells]: how many modes it holds."},
    [FFT_POWER] = {RESULT("power"),
                   .help = "[batch..., shells]: their mean power, which for cross_spectrum is complex."},
    [FFT_COHERENCE] = {RESULT("coherence"), .help = "|power|^2 over the product of the two fields' own."},
    [FFT_QUADRATURE] =
        {RESULT("quadrature"),
         .help = "Of two real fields: the imaginary part of the power of the modes with positive k."},
    [FFT_ENERGY] = {RESULT("energy"),
                    .help = "[batch..., shells]: each shell's part of the mean of |u|^2 / 2."},
    [FFT_SOLENOIDAL] = {RESULT("solenoidal"), .help = "The energy across k."},
    [FFT_COMPRESSIVE] = {RESULT("compressive"), .help = "The energy along k."},
    {0},
};

static bool needs_real_field(const FftConfig *config) {
    return config->operation == REAL_FORWARD || config->operation == ENERGY_SPECTRUM ||
           config->operation == RANDOM_FIELD;
}

static Status describe_made_up(const FftConfig *config, Array *field) {
    const List *shape = &config->shape;
    bool random = config->operation == RANDOM_FIELD;
    if (!shape->count)
        return FAIL(BAD_INPUT, "%s needs a shape, such as shape=256,256",
                    random ? "operation=random_field" : "generate=noise");
    double values = 1;
    for (int axis = 0; axis < shape->count; ++axis) values *= shape->values[axis];
    if (shape->count > ARRAY_RANK_LIMIT || values > 0x1p48)
        return FAIL(BAD_INPUT, "shape has %d axes and %.3g values; the limits are %d and 2^48", shape->count,
                    values, ARRAY_RANK_LIMIT);
    *field = (Array){.origin = random ? "the random field" : "the noise",
                     .rank = shape->count,
                     .holds_complex = !needs_real_field(config)};
    for (int axis = 0; axis < shape->count; ++axis) field->shape[axis] = (int64_t)shape->values[axis];
    return OK;
}

/* Our own files record all that they had, so theirs are no mistake. */
static Status pass_over(Job *job, const char *name, const char *user) {
    bool given = job->ours ? job_has_argument(job, name) : job_find(job, name) != NULL;
    return given ? job_warn(job, "%s is ignored; it is used only with %s", name, user) : OK;
}

static Status take_array(Job *job, Array *arrays, int index, bool used, const char *user) {
    if (used) return array_given(&arrays[index]) ? OK : resolve_missing(job, &fft_arrays[index], "");
    arrays[index] = (Array){0};
    return pass_over(job, fft_arrays[index].name, user);
}

static Status check_field(const FftConfig *config, const Array *field) {
    if (field->rank <= field->stacked || !field->rows)
        return FAIL(BAD_INPUT, "%s has shape %s; %s must have at least one axis and one value", field->origin,
                    array_shape_label(field).text, field->stacked ? "each dataset" : "it");
    if (!field->holds_complex || !needs_real_field(config)) return OK;
    return FAIL(BAD_INPUT, "%s is complex, but %s takes a real field; use operation=%s", field->origin,
                choice_name(FFT_OPERATIONS, config->operation).text,
                config->operation == REAL_FORWARD ? "forward" : "spectrum");
}

Status config_find_field(const FftConfig *config, Job *job, Array *arrays, Array *field) {
    bool random = config->operation == RANDOM_FIELD, made_up = random || config->generate != NO_CHOICE;
    Array *first = &arrays[FFT_FIELD], *second = &arrays[FFT_SECOND_FIELD];
    if (random && job->ours && !job_has_argument(job, "field")) *first = (Array){0};
    if (made_up && (array_given(first) || (random && config->generate != NO_CHOICE)))
        return FAIL(BAD_INPUT, "%s and %s both give the field; keep one",
                    random ? "operation=random_field" : "generate",
                    array_given(first) ? first->origin : "generate");
    if (!made_up && !array_given(first))
        return resolve_missing(job, &fft_arrays[FFT_FIELD], ", or generate=noise");
    TRY(take_array(job, arrays, FFT_SECOND_FIELD, config->operation == CROSS_SPECTRUM,
                   "operation=cross_spectrum"));
    TRY(take_array(job, arrays, FFT_INPUT_POWER, random, "operation=random_field"));
    for (int k = 0; !made_up && k < 2; ++k)
        TRY(pass_over(job, k ? "seed" : "shape", "generate or operation=random_field"));
    if (made_up && !array_given(second)) TRY(pass_over(job, "select", "a field that is read"));
    for (Array *array = first; array <= second; ++array) {
        if (array_given(array) && config->select && array->rows)
            TRY(array_select(&job->pool, config->select, array));
        if (array_given(array)) TRY(check_field(config, array));
    }
    *field = *first;
    if (made_up) TRY(describe_made_up(config, field));
    if (!array_given(second)) return OK;
    TRY(arrays_require_alike(second, field));
    field->holds_complex |= second->holds_complex;
    field->holds_single &= second->holds_single;
    return OK;
}
