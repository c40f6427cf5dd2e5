/* Stored numbers that stand for others: packed values, and markers of gaps. */
#pragma once
#include "base/range.h"
#include "io/arrays/array.h"

enum { MARKER_LIMIT = 16 };

typedef struct Coding {
    double scale, offset; /* a value is stored × scale + offset */
    Range valid;          /* any stored number outside it is a gap, as are the markers */
    double markers[MARKER_LIMIT];
    int marker_count;
    double wrap;           /* added to a negative number, where a signed type stands for an unsigned one */
    const char *authority; /* that declares them, for messages */
    bool suspicious;       /* refuses a usual marker, such as -999, that lies far from the other values */
} Coding;

LOCAL Coding coding_plain(const char *authority);

/* Makes the array give values. A gap is NaN if its spec allows gaps, and else an error. */
LOCAL Status coding_apply(Pool *pool, const Coding *coding, Array *array);

/* The row for the table of a workload that takes measurements, which resolve_parameters acts on. */
#define MISSING_PARAMETER(Config)                                                                           \
    {                                                                                                       \
        PARAMETER(Config, missing), .transient = true, .incidental = true,                                  \
                                    .help = "Numbers that mark a gap in the arrays, such as -999; or none." \
    }
