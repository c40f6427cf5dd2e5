/* A result in memory. Each rank has a sparse file with the bytes that it wrote, and zeros elsewhere, so the
 * whole is their bitwise or. The first rank's is valid HDF5, and tells what lies where. */
#pragma once
#include "io/hdf5/output.h"

/* A zeroed one is empty. */
typedef struct {
    bool held, shared; /* this rank has a file; all ranks know of the result */
    int descriptor;
    hid_t file; /* on the leader, or 0 */
    Comm *world;
    int leader;
    int64_t bytes;
    const Device *card; /* as in Output, like the datasets that it holds */
    const CardDataset *on_card;
} Result;

/* A dataset or an attribute. */
typedef struct {
    bool found, is_text, is_complex, is_attribute;
    Element element;
    int axes;
    int64_t shape[ARRAY_RANK_LIMIT];
    int64_t offset;               /* of a dataset */
    double values[LIST_CAPACITY]; /* of an attribute, as its element */
} ResultItem;

/* Closes an output that was opened with no path, and keeps it unless that fails. Collective over its ranks.
 */
COLLECTIVE Status result_take(Result *result, Output *output, Status status);
/* Lets the world's other ranks take part. The rest are collective over the world, but for closing. */
COLLECTIVE Status result_share(Result *result, Comm *world, int leader);
LOCAL void result_close(Result *result);

COLLECTIVE Status result_find(const Result *result, const char *name, ResultItem *item);
/* A text attribute or, with no name, every name that is not the program's own, a line each. */
COLLECTIVE Status result_text(const Result *result, const char *name, Pool *pool, const char **text);
/* Copies bytes of one dataset to any memory, if every rank has its own on its card. */
COLLECTIVE Status result_read_from_card(const Result *result, Slice bytes, void *values, bool *done);
/* Each rank may ask for any bytes. */
COLLECTIVE Status result_read(const Result *result, Slice bytes, void *values);
COLLECTIVE Status result_save(const Result *result, const char *path);
