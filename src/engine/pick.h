/* A few rows of a field of vectors, wherever they lie. */
#pragma once
#include "comm/team.h"

typedef struct {
    const double *vectors; /* [count, width], on the device */
    int width;
    int64_t count;
    RowNumbers rows;
} PickedFrom;

/* Gives every host the vectors of up to PICK_LIMIT rising rows. `scratch` is as large, on the device. */
COLLECTIVE Status pick_vectors(Team *team, PickedFrom from, const int64_t *rows, int count, double *scratch,
                               void *picked);
