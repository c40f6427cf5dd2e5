#include "io/arrays/array.h"
#include "base/range.h"
#include "comm/slice.h"
#include "math/digest.h"
#include "math/portable.h"
#include <float.h>
#include <inttypes.h>

Label array_shape_label(const Array *array) {
    Label label = {"["};
    for (int axis = 0; axis < array->rank; ++axis)
        text_append(label.text, sizeof label.text, "%s%" PRId64, axis ? "," : "", array->shape[axis]);
    text_append(label.text, sizeof label.text, "]");
    return label;
}

static bool find_row_axis(const Array *array, int columns, int *axis) {
    const int64_t *shape = array->shape;
    if (array->rank == 2) {
        bool reversed = array->axis_order == AXES_REVERSED && shape[0] == columns;
        *axis = shape[1] == columns && !reversed ? 0 : 1;
        return shape[1 - *axis] == columns;
    }
    *axis = array->rank == 1 && columns == 1 ? 0 : -1;
    return array->rank < 2 && (columns == 1 || (array->rank == 1 && shape[0] == columns));
}

static Status take_as_it_lies(Array *array) {
    int64_t columns = 1;
    for (int axis = 1; axis < array->rank; ++axis) columns *= array->shape[axis];
    if (columns < 1 || columns > 1 << 26)
        return FAIL(BAD_INPUT, "%s has shape %s; each row must have from 1 to 2^26 values", array->origin,
                    array_shape_label(array).text);
    array->columns = (int)columns;
    array->row_axis = array->rank ? 0 : -1;
    array->rows = array->rank ? array->shape[0] : 1;
    return OK;
}

Status array_conform(Array *array, const Field *spec) {
    array->spec = spec;
    if (array->holds_complex && !spec->allows_complex)
        return FAIL(BAD_INPUT, "%s holds complex numbers; it must hold real ones", array->origin);
    if (spec->columns == ANY_SHAPE) return take_as_it_lies(array);
    if (spec->columns == FLAT) {
        array->rows = array->columns = 1;
        array->row_axis = 0;
        for (int axis = 0; axis < array->rank; ++axis) array->rows *= array->shape[axis];
        return OK;
    }
    array->columns = spec->columns;
    if (!find_row_axis(array, spec->columns, &array->row_axis))
        return FAIL(BAD_INPUT, "%s has shape %s; it must be %s", array->origin, array_shape_label(array).text,
                    spec->columns == 1 ? "[n]" : label_print("[n,%d]", spec->columns).text);
    array->rows = array->row_axis < 0 ? 1 : array->shape[array->row_axis];
    return OK;
}

/* A [1,3] mass hints at a writer that reverses axes, but cannot tell which way a [3,3] position was laid. */
static Status check_square(const Array *square, const Array *beside) {
    if (square->axis_order != AXES_UNKNOWN || square->rank != 2 || square->shape[0] != square->shape[1] ||
        square->rows < 2 || beside->axis_order != AXES_UNKNOWN || beside->row_axis != 1)
        return OK;
    return FAIL(BAD_INPUT,
                "%s has shape %s, which is ambiguous because %s has its axes reversed, as %s; "
                "store both with one row an item, as h5dump shows them",
                square->origin, array_shape_label(square).text, beside->origin,
                array_shape_label(beside).text);
}

Status array_match(Array *array, const Array *other) {
    if (!array_given(array)) return OK;
    if (array->rows == other->rows) {
        TRY(check_square(array, other));
        return check_square(other, array);
    }
    if (array->rows != 1 || !array->spec->one_for_all)
        return FAIL(BAD_INPUT, "%s has %s, but %s has %" PRId64 "; they must be equally long", array->origin,
                    label_count(array->rows, "row").text, other->origin, other->rows);
    array->repeated = true;
    array->rows = other->rows;
    return OK;
}

Label array_place(const Array *array, int64_t row) {
    if (!array_is_flat(array)) return label_print("in row %" PRId64, row);
    Label index = {""};
    for (int axis = array->rank - 1; axis >= 0; row /= array->shape[axis--])
        index = label_print("%s%" PRId64 "%s", axis ? "," : "", row % array->shape[axis], index.text);
    return label_print("at [%s]", index.text);
}

static Status refuse(const Array *array, int64_t row, double value, const char *wanted) {
    return FAIL(BAD_INPUT, "%s has %s %s (counted from 0); it must be %s", array->origin,
                isnan(value) ? "NaN" : label_number(value).text, array_place(array, row).text, wanted);
}

/* Whole numbers that arrived as doubles are converted in place. */
static Status check_values(const Array *array, Slice rows, char *values) {
    const Field *spec = array->spec;
    if (spec->unchecked && spec->element == ELEMENT_F64) return OK;
    Range range = range_parse(spec->range);
    bool arrived_integer = array_element(array) == ELEMENT_I64,
         convert = spec->element == ELEMENT_I64 && !arrived_integer;
    int64_t width = array->columns * array_parts(array);
    for (int64_t k = 0; k < rows.count * width; ++k) {
        union {
            double real;
            int64_t integer;
        } cell;
        memcpy(&cell, values + k * sizeof cell, sizeof cell);
        double value = arrived_integer ? (double)cell.integer : cell.real;
        if (!range_holds(range, value) && !(spec->allows_gaps && isnan(value)))
            return refuse(array, rows.first + k / width, value,
                          range_describe(isfinite(value) ? spec->range : NULL).text);
        if (!convert) continue;
        if (!real_is_integer(value)) return refuse(array, rows.first + k / width, value, "a whole number");
        cell.integer = (int64_t)value;
        memcpy(values + k * sizeof cell, &cell, sizeof cell);
    }
    return OK;
}

static void add_to_digest(const Array *array, Slice rows, const void *values, bool single) {
    if (!array->digest) return;
    int64_t width = (int64_t)array->columns * array_parts(array);
    uint64_t sum = 0;
    for (int64_t k = 0; k < rows.count * width; ++k) {
        uint64_t word = 0;
        if (single)
            word = bits_of(((const float *)values)[k]);
        else
            memcpy(&word, (const uint64_t *)values + k, sizeof word);
        sum += digest_word(word, rows.first * width + k);
    }
    *array->digest = (Digest){array->digest->sum + sum, array->digest->rows + rows.count};
}

Status array_read(const Array *array, Slice rows, void *values) {
    if (!rows.count) return OK;
    Slice stored = array->repeated ? (Slice){0, 1} : rows;
    TRY(array->read(array, stored, values));
    TRY(check_values(array, stored, values));
    size_t row_bytes = array->columns * array_parts(array) * element_bytes(array->spec->element);
    for (int64_t row = stored.count; row < rows.count; ++row)
        memcpy((char *)values + row * row_bytes, values, row_bytes);
    add_to_digest(array, rows, values, false);
    return OK;
}

static Status read_and_round(const Array *array, Slice rows, float *values) {
    int64_t width = array->columns * array_parts(array);
    SCOPED_POOL pool = {0};
    double *wide = NULL;
    TRY(POOL_ALLOCATE(&pool, wide, rows.count * width));
    TRY(array_read(array, rows, wide));
    for (int64_t k = 0; k < rows.count * width; ++k) {
        if (fabs(wide[k]) > FLT_MAX)
            return refuse(array, rows.first + k / width, wide[k],
                          "within the range of f32, or take precision=f64");
        values[k] = (float)wide[k];
    }
    return OK;
}

/* Rows with a bad value are read again as doubles, which is what names that value. */
Status array_read_single(const Array *array, Slice rows, float *values) {
    if (!rows.count || !array->read_single || array->repeated) return read_and_round(array, rows, values);
    TRY(array->read_single(array, rows, values));
    int bad = 0;
    for (int64_t k = 0; k < rows.count * array->columns * array_parts(array); ++k)
        bad |= !(fabsf(values[k]) <= FLT_MAX);
    if (bad) return read_and_round(array, rows, values);
    add_to_digest(array, rows, values, true);
    return OK;
}

Status array_scan(const Array *array, Slice rows, ArrayUse *use, void *context) {
    int64_t limit = smaller(rows.count, divide_up(1 << 20, array->columns));
    SCOPED_POOL pool = {0};
    double *values = NULL; /* or as many integers */
    TRY(POOL_ALLOCATE(&pool, values, limit * array->columns * array_parts(array)));
    for (int64_t done = 0; done < rows.count; done += limit) {
        Slice piece = slice_piece(rows, done, limit);
        TRY(array_read(array, piece, values));
        if (use) TRY(use(context, piece, values));
    }
    return OK;
}

static Status read_values(const Array *array, Slice rows, void *values) {
    const double *stored = array->source;
    int columns = array->columns, parts = array_parts(array);
    for (int64_t i = 0; i < rows.count; ++i)
        for (int c = 0; c < columns; ++c) {
            int64_t row = rows.first + i,
                    cell = array->row_axis == 1 ? c * array->shape[1] + row : row * columns + c;
            memcpy((double *)values + (i * columns + c) * parts, stored + cell * parts,
                   parts * sizeof *stored);
        }
    return OK;
}

Array array_of_values(const char *origin, double *values) {
    return (Array){.origin = origin, .source = values, .read = read_values};
}

Array array_of_matrix(const char *origin, double *values, int64_t rows, int64_t columns) {
    return (Array){
        .origin = origin, .rank = 2, .shape = {rows, columns}, .source = values, .read = read_values};
}
