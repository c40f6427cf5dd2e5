/* An input array, wherever its numbers come from. Each rank reads only the rows that it asks for. */
#pragma once
#include "api/rows.h"
#include "base/pool.h"
#include "base/text.h"
#include "io/arrays/field.h"

enum { ARRAY_RANK_LIMIT = 8 };

/* MATLAB, Julia and Fortran store axes in reverse, and only MATLAB's own files say so. */
typedef enum { AXES_IN_ORDER, AXES_REVERSED, AXES_UNKNOWN } AxisOrder;

/* What a file's own names and coordinates tell of an axis. */
typedef struct {
    char direction; /* x, y, z or t; ? for another name, and 0 for none */
    bool falls;
    double least, step; /* of a raster: the middle of its lowest cell, and a cell's size; else both 0 */
} Dimension;

/* A checksum of the rows that have been read; see math/digest.h. */
typedef struct {
    uint64_t sum;
    int64_t rows;
} Digest;

typedef struct Array Array;
struct Array {
    /* From the source. An array that was not given has no `read`. */
    const char *origin; /* for messages: "run.h5: position" */
    int64_t shape[ARRAY_RANK_LIMIT];
    int rank;
    bool holds_integers; /* whether `read` gives int64_t, rather than doubles, when the spec asks for them */
    bool holds_complex;  /* each value is two doubles: the real part, then the imaginary */
    bool holds_single;   /* it is stored in f32 */
    bool repeated;       /* its one row stands for all, once it has been matched to others */
    bool generated;      /* from the job's parameters alone */
    bool stacked;        /* its first axis counts several datasets */
    AxisOrder axis_order;
    Dimension dimensions[ARRAY_RANK_LIMIT];
    char part_directions[3];   /* x, y or z, where a stacked dataset's name tells; else 0 */
    const char *about;         /* where in a user's file it is, for start-up; or NULL */
    const struct Table *table; /* whose columns it is, or NULL */
    void *source;
    Status (*read)(const Array *array, Slice rows, void *values);
    Status (*read_single)(const Array *array, Slice rows, float *values); /* optional, with `holds_single` */
    /* Optional. Where the rows start in this rank's GPU's memory, with no base if they are not there. */
    RowsView (*on_card)(const Array *array, Slice rows);

    /* From array_conform. */
    const Field *spec;
    int64_t rows;
    int columns;  /* values in a row */
    int row_axis; /* the axis of `shape` that counts rows, or -1 if the whole array is one row */

    Digest *digest; /* that reading adds to, or NULL */
};

static inline bool array_given(const Array *array) {
    return array->read != NULL;
}

static inline bool array_is_flat(const Array *array) {
    return array->spec->columns == FLAT;
}

/* What `read` must deliver. */
static inline Element array_element(const Array *array) {
    return array->holds_integers ? array->spec->element : ELEMENT_F64;
}

/* How many numbers make one value. */
static inline int array_parts(const Array *array) {
    return array->holds_complex ? 2 : 1;
}

/* Where some rows lie on the GPU. It has no base unless they can be used there. */
static inline RowsView array_on_card(const Array *array, Slice rows) {
    if (!array->on_card || array->digest || (array->row_axis == 1 && array->columns > 1))
        return (RowsView){0};
    RowsView view = array->on_card(array, array->repeated ? (Slice){0, 1} : rows);
    view.row_step = array->repeated ? 0 : (int64_t)array->columns * array_parts(array);
    view.column_step = 1;
    return view;
}

/* Finds the rows, taking [n,1] and [1,n] for [n], and [k,n] for [n,k]. A [k,k] is taken as it lies, unless
 * its axes are known to be reversed. */
LOCAL Status array_conform(Array *array, const Field *spec);
/* Requires as many rows as `other` has, and refuses a [k,k] whose axes the other's shape puts in doubt. */
LOCAL Status array_match(Array *array, const Array *other);

/* Reads rows as the spec's element, and refuses the first value that the spec does not allow. */
LOCAL Status array_read(const Array *array, Slice rows, void *values);
/* The same for reals that have no range, as f32. */
LOCAL Status array_read_single(const Array *array, Slice rows, float *values);

/* Reads rows a piece at a time, in little memory, and hands each piece to `use` if there is one. */
typedef Status ArrayUse(void *context, Slice rows, const void *values);
LOCAL Status array_scan(const Array *array, Slice rows, ArrayUse *use, void *context);

/* Makes an array of values that the caller keeps, in row-major order. Set its rank and shape afterwards. */
LOCAL Array array_of_values(const char *origin, double *values);
LOCAL Array array_of_matrix(const char *origin, double *values, int64_t rows, int64_t columns);

LOCAL Label array_shape_label(const Array *array);
/* "in row 3", or "at [1,0]" in a flat array. */
LOCAL Label array_place(const Array *array, int64_t row);
