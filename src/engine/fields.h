/* The store of bodies, agents, samples and points: one rank's rows of some fields. All of them lie in one
 * block, in which the column of the field at `offset` starts at base + offset × capacity. */
#pragma once
#include "comm/team.h"
#include "engine/id_order.h"
#include "io/hdf5/output.h"

typedef enum {
    ROWS_SLICED,     /* each rank has its share of the rows, in input order */
    ROWS_REPLICATED, /* each rank has them all */
    ROWS_ON_CURVE,   /* a Domain has dealt out sliced rows, and returns them before any input or output */
    ROWS_BY_ID       /* rows lie on any rank in any order, and outputs have them in order of id */
} RowPlacement;

/* Start it with the first group. It may be moved. */
typedef struct {
    const Field *fields;
    int field_count;
    uint64_t absent; /* a bit for each of the first 64 fields that has no column */
    RowPlacement placement;
    bool migrates; /* sliced rows may go on a curve, so each rank has room for more than its share */
    MemoryKind kind;
    const RecordLayout *layout; /* with ROWS_BY_ID: the same fields, as kernels see them */
    int id;                     /* and which of them is the id */

    Team *team;
    int64_t total;        /* rows, over all ranks */
    Slice rows;           /* this rank's; with ROWS_BY_ID or ROWS_ON_CURVE, only their count means anything */
    int64_t *row_numbers; /* with ROWS_ON_CURVE: each one's row in the input */
    Slice *slices;        /* every rank's */
    int *offsets, record_bytes;
    RecordColumns now, next; /* the second is for passes that cannot work in place */
    Buffer *buffers;
    int current; /* the buffer of `now` */
} FieldSet;

static inline bool fields_have(const FieldSet *set, int k) {
    return k >= 64 || !(set->absent >> k & 1);
}
/* NULL for a field that is absent. */
static inline void *fields_column(const FieldSet *set, int k) {
    return fields_have(set, k) ? set->now.base + set->offsets[k] * set->now.capacity : NULL;
}
static inline RowNumbers fields_row_numbers(const FieldSet *set) {
    return (RowNumbers){.first = set->rows.first,
                        .listed = set->placement == ROWS_ON_CURVE ? set->row_numbers : NULL};
}
/* The most rows that a rank may hold. Whole blocks of a curve that fit in these make up the total. */
static inline int64_t fields_room(const FieldSet *set, int rank) {
    int64_t share = set->slices[rank].count;
    return set->migrates && set->team->comm->size > 1 ? share + share / 7 + 2 * (int64_t)CURVE_BLOCK : share;
}
/* The index of a field that is present, or −1. */
LOCAL int fields_find(const FieldSet *set, const char *name);
/* It needs only the first group. */
LOCAL int fields_row_bytes(const FieldSet *set);

/* Makes room for this rank's part of `total` rows. The team's device owns the memory. */
LOCAL Status fields_allocate(FieldSet *set, Team *team, int64_t total);
/* Makes room for so many rows in `now`, and keeps those that it has. */
LOCAL Status fields_grow(FieldSet *set, int64_t rows);
/* Makes room for so many rows in `next`, whose contents are lost. */
LOCAL Status fields_reserve_next(FieldSet *set, int64_t rows);
LOCAL void fields_swap(FieldSet *set);
LOCAL Status fields_release_next(FieldSet *set);

/* These move values between the host and some of this rank's rows, counted from 0. On the host they are
 * [rows, columns]: as they are read for the first, and as they are written for the others. */
LOCAL Status fields_put(const FieldSet *set, int k, Slice rows, const void *values);
LOCAL Status fields_get(const FieldSet *set, int k, Slice rows, void *values);
/* Gives all this rank's rows in new memory of the pool, or else to `use`, a piece at a time. */
LOCAL Status fields_download(const FieldSet *set, int k, Pool *pool, void *pointer);
LOCAL Status fields_scan(const FieldSet *set, int k, ArrayUse *use, void *context);

/* Writes all this rank's rows to their places in a dataset. */
LOCAL Status fields_store(const FieldSet *set, int k, OutputArray *array);

/* A field from one of this rank's rows on, counted from 0. */
LOCAL RowsView fields_view(const FieldSet *set, int k, int64_t row);
static inline bool fields_on_card(const FieldSet *set) {
    return set->kind == MEMORY_DEVICE && device_is_gpu(set->team->device);
}
/* Sorts this rank's ids on the device, in memory of `scratch`. */
LOCAL Status fields_sort_ids(const FieldSet *set, Device *scratch, CurveList *list);

/* Reads some rows of an array into a field's first ones, less an `origin` for each column unless it is NULL.
 */
LOCAL Status fields_read(const FieldSet *set, int k, const Array *array, Slice rows, const double *origin);
/* Reads this rank's rows from `arrays`, which runs parallel to the fields or is NULL. One that is not given
 * is 0. */
LOCAL Status fields_load(const FieldSet *set, const Array *arrays);

/* Fills `all`, on the device, with every rank's slice of a field. */
COLLECTIVE Status fields_gather(const FieldSet *set, int k, void *all);
/* Finds where the rows of a set with ROWS_BY_ID belong in an output. The pool owns the memory. */
COLLECTIVE Status fields_order(const FieldSet *set, Pool *pool, IdOrder *order);
/* Writes each field as a dataset. */
COLLECTIVE Status fields_save(const FieldSet *set, Output *output);
