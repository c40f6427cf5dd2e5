/* An array whose row i is first + i × step in every column. */
#pragma once
#include "io/arrays/array.h"

typedef struct {
    double first, step;
} Sequence;

/* The caller keeps the spec and the sequence. */
LOCAL Array array_of_sequence(const Field *spec, int64_t rows, const Sequence *sequence);
