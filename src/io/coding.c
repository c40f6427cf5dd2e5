#include "io/coding.h"
#include "comm/slice.h"
#include "math/portable.h"
#include <float.h>

/* The first are too low, and the others too large, for most measurements. */
static const double low_markers[] = {-999,    -999.25,  -999.9, -999.99, -999.999, -999.9999, -9999,
                                     -9999.9, -9999.99, -32767, -32768,  -99999,   -999999},
                    huge_markers[] = {1e20, 1e30, 1e31,       1e32,   1e35, 1e36, 9.969209968386869e36,
                                      1e37, 1e38, 1.70141e38, FLT_MAX};
enum { LOW = sizeof low_markers / sizeof(double), HUGE_ONES = sizeof huge_markers / sizeof(double) };

typedef struct {
    Coding coding;
    Array stored;
    uint64_t cleared; /* a bit for each usual marker that has proved to be a value */
} Decoder;

Coding coding_plain(const char *authority) {
    return (Coding){1, 0, {-INFINITY, INFINITY}, .authority = authority};
}

/* It may have been stored in single precision. */
static bool is_marker(double value, double marker) {
    return value == marker || (fabs(marker) <= FLT_MAX && value == (float)marker && value != 0);
}

static bool is_gap(const Coding *coding, double value) {
    for (int k = 0; k < coding->marker_count; ++k)
        if (is_marker(value, coding->markers[k])) return true;
    return value < coding->valid.low || value > coding->valid.high;
}

/* Its bit, or 0. */
static inline uint64_t usual_marker(const ArraySpec *spec, double value) {
    bool huge = spec->surveyed && fabs(value) >= 0.9e20;
    if (!huge && !(value <= -999 && value > -1e6)) return 0;
    if (!huge && (int)value != -999 && (int)value != -9999 && (int)value != value) return 0;
    for (int k = 0; k < (huge ? HUGE_ONES : LOW); ++k)
        if (huge ? is_marker(fabs(value), huge_markers[k]) : is_marker(value, low_markers[k]))
            return UINT64_C(1) << (huge ? LOW + 2 * k + (value < 0) : k);
    return 0;
}

static Array stored_of(const Array *array) {
    const Decoder *decoder = array->source;
    Array stored = *array;
    stored.source = decoder->stored.source;
    stored.read = decoder->stored.read;
    stored.read_single = decoder->stored.read_single;
    return stored;
}

static bool is_far(double marker, Range rest) {
    double apart = fmax(rest.low - marker, marker - rest.high);
    return apart > (rest.high - rest.low) / 4 || (marker < 0 && rest.low >= 0);
}

/* Whichever rank meets the marker reads the array from its start, so that all judge alike. */
static Status find_rest(const Array *array, Pool *pool, double marker, Range *rest) {
    const Coding *coding = &((const Decoder *)array->source)->coding;
    Array stored = stored_of(array);
    int64_t rows = array->repeated ? 1 : array->rows,
            limit = smaller(rows, divide_up(1 << 16, array->columns));
    double *values = NULL;
    TRY(POOL_ALLOCATE(pool, values, limit * array->columns));
    for (int64_t done = 0; done < rows && is_far(marker, *rest); done += limit) {
        Slice piece = slice_piece((Slice){0, rows}, done, limit);
        TRY(stored.read(&stored, piece, values));
        for (const double *value = values; value < values + piece.count * array->columns; ++value)
            if (!is_gap(coding, *value) && !usual_marker(array->spec, *value))
                *rest = (Range){fmin(rest->low, *value), fmax(rest->high, *value)};
    }
    return OK;
}

static Status judge(const Array *array, int64_t row, double value, uint64_t bit) {
    Range rest = {INFINITY, -INFINITY};
    Pool pool = {0};
    Status status = find_rest(array, &pool, value, &rest);
    pool_clear(&pool);
    TRY(status);
    Label marker = array->holds_single ? label_single(value) : label_number(value);
    if (rest.low <= rest.high && is_far(value, rest))
        return FAIL(BAD_INPUT,
                    "%s has %s %s (counted from 0), far outside its other values, from %g to %g. That is "
                    "ambiguous: give "
                    "missing=%s if it marks a gap, or missing=none if it is a value",
                    array->origin, marker.text, array_place(array, row).text, rest.low, rest.high,
                    marker.text);
    ((Decoder *)array->source)->cleared |= bit;
    return OK;
}

static inline uint64_t suspect(const Decoder *decoder, const Array *array, double value) {
    return decoder->coding.suspicious ? usual_marker(array->spec, value) & ~decoder->cleared : 0;
}

static Status decode(const Array *array, Slice rows, void *values) {
    const Decoder *decoder = array->source;
    const Coding *coding = &decoder->coding;
    bool whole = array_element(array) == ELEMENT_I64, packed = coding->scale != 1 || coding->offset != 0;
    Array stored = stored_of(array);
    TRY(stored.read(&stored, rows, values));
    double *reals = values;
    for (int64_t k = 0, width = (int64_t)array->columns * array_parts(array); k < rows.count * width; ++k) {
        double value = whole ? (double)((const int64_t *)values)[k] : reals[k];
        if (!is_gap(coding, value)) {
            uint64_t bit = suspect(decoder, array, value);
            if (bit) TRY(judge(array, rows.first + k / width, value, bit));
            if (packed) reals[k] = value * coding->scale + coding->offset;
        } else if (array->spec->allows_gaps) {
            reals[k] = NAN;
        } else {
            return FAIL(BAD_INPUT,
                        "%s has a gap %s (counted from 0), as %s marks %s; fill it in, or leave it out",
                        array->origin, array_place(array, rows.first + k / width).text, coding->authority,
                        label_number(value).text);
        }
    }
    return OK;
}

/* A NaN makes the caller read the rows again in double precision. */
static Status decode_single(const Array *array, Slice rows, float *values) {
    const Decoder *decoder = array->source;
    Array stored = stored_of(array);
    TRY(stored.read_single(&stored, rows, values));
    int64_t count = rows.count * array->columns * array_parts(array);
    int unusual = !decoder->coding.suspicious || decoder->coding.marker_count;
    for (int64_t k = 0; k < count; ++k) unusual |= (values[k] <= -999.0F) | (values[k] >= 0.9e20F);
    for (int64_t k = 0; unusual && k < count; ++k)
        if (is_gap(&decoder->coding, values[k]) || suspect(decoder, array, values[k])) values[k] = NAN;
    return OK;
}

Status coding_apply(Pool *pool, const Coding *coding, Array *array) {
    Decoder *decoder = NULL;
    TRY(POOL_ALLOCATE(pool, decoder, 1));
    *decoder = (Decoder){*coding, *array};
    decoder->coding.suspicious &= !array->holds_complex;
    bool packed = coding->scale != 1 || coding->offset != 0;
    array->source = decoder;
    array->read = decode;
    array->read_single = array->read_single && !packed ? decode_single : NULL;
    array->holds_whole &= !packed;
    return OK;
}
