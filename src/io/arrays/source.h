/* An input file that is not HDF5, and numbers as they lie in one. */
#pragma once
#include "io/arrays/array.h"

enum { SOURCE_HEAD = 512 };

typedef struct {
    const char *path;
    int descriptor;
    int64_t bytes;
    char head[SOURCE_HEAD + 1]; /* its first bytes, and then zeros */
} Source;

/* The pool owns it, and `path` must last as long. */
LOCAL Status source_open(Pool *pool, const char *path, const Source **source);
/* Refuses bytes that the file does not have. Sizes are doubles, so that no stated one can overflow. */
LOCAL Status source_require(const Source *source, double end);
LOCAL Status source_read(const Source *source, Slice bytes, void *values);

typedef struct {
    char kind; /* as NumPy has it: f, i, u or b; any other is no number */
    int size;
    bool big_endian;
} Scalar;

LOCAL bool scalar_is_number(Scalar type);
LOCAL double scalar_value(Scalar type, const void *bytes);

/* Numbers of one type, at equal distances. */
typedef struct {
    int64_t offset, stride;
    Scalar type;
} BinaryColumn;

/* Reads some of its items into every `step`-th place of `values`. */
LOCAL Status column_read(const Source *source, BinaryColumn column, Slice items, Element element,
                         void *values, int64_t step);

/* Reads a run of cells from rows of `width`, a column at a time. A cell has `parts` numbers side by side. */
typedef struct {
    const Source *source;
    int64_t width;
    int parts;
    BinaryColumn (*column_of)(const void *context, int64_t column);
    const void *context;
} Columnar;
LOCAL Status columnar_read(const Columnar *file, Slice cells, Element element, void *values);
