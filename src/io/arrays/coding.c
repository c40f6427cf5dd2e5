#include "io/arrays/coding.h"
#include "comm/slice.h"
#include "math/portable.h"

static const double huge = 0.9e20;

typedef struct {
    Coding coding;
    Array stored;
    uint64_t cleared; /* a bit for each kind of usual marker that has proved to be a value */
} Decoder;

Coding coding_plain(const char *authority) {
    return (Coding){.scale = 1, .offset = 0, .valid = {-INFINITY, INFINITY}, .authority = authority};
}

/* A marker may have been stored in single precision or, if it is huge, printed with fewer digits. */
static bool is_marker(double value, double marker) {
    if (fabs(marker) >= huge) return fabs(value - marker) <= 1e-5 * fabs(marker);
    return value == marker || (value == (float)marker && value != 0);
}

static bool is_packed(const Coding *coding) {
    return coding->scale != 1 || coding->offset != 0 || coding->wrap != 0;
}

static double unwrapped(const Coding *coding, double value) {
    return value < 0 ? value + coding->wrap : value;
}

static bool is_gap(const Coding *coding, double value) {
    for (int k = 0; k < coding->marker_count; ++k)
        if (is_marker(value, coding->markers[k])) return true;
    return unwrapped(coding, value) < coding->valid.low || unwrapped(coding, value) > coding->valid.high;
}

/* The bit of a usual marker, or 0. They are -999, -9999.9 and the like, 16-bit limits and huge numbers. */
static inline uint64_t usual_marker(const Field *spec, double value) {
    static const int integers[] = {-999, -9999, -99999, -999999, -9999999, -32767, -32768};
    static const double fractions[] = {0, 0.25, 0.9, 0.99, 0.999, 0.9999};
    if (spec->surveyed && fabs(value) >= huge && isfinite(value))
        return UINT64_C(1) << smaller(ilogb(value) / 4, 63);
    for (int k = 0; value <= -999 && value > -1e7 && k < 7; ++k)
        for (int f = 0; (int)value == integers[k] && f < 6; ++f)
            if (is_marker(value, integers[k] - fractions[f])) return UINT64_C(1) << (2 * k + (f > 0));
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
    if (fabs(marker) >= huge) return fabs(marker) > 1e10 * fmax(-rest.low, rest.high);
    return apart > (marker == floor(marker)) * fmax(rest.high - rest.low, 0) / 4 ||
           (marker < 0 && rest.low >= 0);
}

/* Refuses a usual marker that lies far from the other values. Whichever rank meets it reads the array from
 * its start, so that all judge alike. */
static Status check_marker(const Array *array, int64_t row, double marker, uint64_t bit) {
    Decoder *decoder = array->source;
    Array stored = stored_of(array);
    int64_t rows = array->repeated ? 1 : array->rows,
            limit = smaller(rows, divide_up(1 << 16, array->columns));
    Range rest = {INFINITY, -INFINITY};
    SCOPED_POOL pool = {0};
    double *values = NULL;
    TRY(POOL_ALLOCATE(&pool, values, limit * array->columns));
    for (int64_t done = 0; done < rows && is_far(marker, rest); done += limit) {
        Slice piece = slice_piece((Slice){0, rows}, done, limit);
        TRY(stored.read(&stored, piece, values));
        for (const double *value = values; value < values + piece.count * array->columns; ++value)
            if (!is_gap(&decoder->coding, *value) && fabs(*value) != fabs(marker) &&
                (fabs(marker) >= huge || !usual_marker(array->spec, *value)))
                rest = (Range){fmin(rest.low, *value), fmax(rest.high, *value)};
    }
    Label shown = array->holds_single ? label_single(marker) : label_number(marker);
    if (rest.low <= rest.high && is_far(marker, rest))
        return FAIL(BAD_INPUT,
                    "%s has %s %s (counted from 0), far outside its other values, from %g to %g. "
                    "That is ambiguous: give missing=%s if it marks a gap, or missing=none if it is a value",
                    array->origin, shown.text, array_place(array, row).text, rest.low, rest.high, shown.text);
    decoder->cleared |= bit;
    return OK;
}

static inline uint64_t marker_like(const Decoder *decoder, const Array *array, double value) {
    return decoder->coding.suspicious ? usual_marker(array->spec, value) & ~decoder->cleared : 0;
}

static Status decode(const Array *array, Slice rows, void *values) {
    const Decoder *decoder = array->source;
    const Coding *coding = &decoder->coding;
    bool integer = array_element(array) == ELEMENT_I64, packed = is_packed(coding);
    Array stored = stored_of(array);
    TRY(stored.read(&stored, rows, values));
    double *reals = values;
    for (int64_t k = 0, width = (int64_t)array->columns * array_parts(array); k < rows.count * width; ++k) {
        double value = integer ? (double)((const int64_t *)values)[k] : reals[k];
        if (!is_gap(coding, value)) {
            uint64_t bit = marker_like(decoder, array, value);
            if (bit) TRY(check_marker(array, rows.first + k / width, value, bit));
            if (packed) reals[k] = unwrapped(coding, value) * coding->scale + coding->offset;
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
    for (int64_t k = 0; k < count; ++k) unusual |= (values[k] <= -999.0F) | (values[k] >= (float)huge);
    for (int64_t k = 0; unusual && k < count; ++k)
        if (is_gap(&decoder->coding, values[k]) || marker_like(decoder, array, values[k])) values[k] = NAN;
    return OK;
}

Status coding_apply(Pool *pool, const Coding *coding, Array *array) {
    Decoder *decoder = NULL;
    TRY(POOL_ALLOCATE(pool, decoder, 1));
    *decoder = (Decoder){.coding = *coding, .stored = *array};
    decoder->coding.suspicious &= !array->holds_complex;
    bool packed = is_packed(coding);
    array->source = decoder;
    array->read = decode;
    array->on_card = NULL;
    array->read_single = array->read_single && !packed ? decode_single : NULL;
    array->holds_integers &= !packed;
    return OK;
}
