/* An HDF5 file that all ranks write together. It has a temporary name until it is whole and on the disk. */
#pragma once
#include "base/parameter.h"
#include "comm/team.h"
#include "io/arrays/array.h"
#include "io/hdf5/hdf5.h"
#include "io/hdf5/shared_file.h"

/* HDF5 keeps at least so many bytes at the start, which are written last. */
enum { OUTPUT_HEAD_BYTES = 64 };

typedef struct Stretch {
    Slice bytes;
    struct Stretch *next;
} Stretch;

/* A dataset that lies on the card in place of the file, with zeros where this rank has not written. */
typedef struct CardDataset {
    Slice bytes;
    char *memory;
    Slice hull; /* of the bytes that have been written */
    int64_t written;
    struct CardDataset *next;
} CardDataset;

typedef struct {
    Comm *comm;
    Pool pool;
    SharedFile shared;
    const char *previous; /* for a checkpoint, which gets a checksum: the name that the last one takes */
    Status (*note)(void *noted, Slice bytes); /* is told what is written; or NULL */
    void *noted;
    bool in_a_hurry; /* it is to hold the state, and no analysis */
    uint64_t layout; /* a checksum of where its datasets lie */

    /* For one in memory. */
    bool outline; /* fields get datasets with no room for values, which must not be written */
    Device *card; /* which holds the large datasets, as far as it can; or NULL */
    CardDataset *on_card;

    /* On the first rank: HDF5's own bytes, and the datasets' in rising order. */
    int skeleton;
    hid_t file;
    Stretch *extents;
    bool hollow; /* the dataset that is being made is to have no values */
} Output;

/* Call output_close even if this fails. The second goes on with the values in a file that was kept. */
COLLECTIVE Status output_open(Output *output, Comm *comm, const char *path);
COLLECTIVE Status output_reopen(Output *output, Comm *comm, const char *path, const char *kept);
/* Names the file if every rank passes OK, and else removes it unless it is kept. The status is agreed. */
COLLECTIVE Status output_close(Output *output, Status status);
/* Closes it as after a failure, with no agreement. */
LOCAL void output_discard(Output *output);

/* Makes it unless it is there. */
COLLECTIVE Status output_group(Output *output, const char *path);
/* Gives a dataset a second name. */
COLLECTIVE Status output_link(Output *output, const char *target, const char *path);

/* Attributes of the group at `path`. The first rank's values count. A `count` of 0 writes a scalar. */
COLLECTIVE Status output_numbers(Output *output, const char *path, const char *name, hid_t type, int count,
                                 const void *values);
COLLECTIVE Status output_real(Output *output, const char *path, const char *name, double value);
COLLECTIVE Status output_integer(Output *output, const char *path, const char *name, int64_t value);
COLLECTIVE Status output_text(Output *output, const char *path, const char *name, const char *value);
COLLECTIVE Status output_parameter(Output *output, const Parameter *parameter, const void *config);
/* Every parameter that has a value and is not transient, at the root. */
COLLECTIVE Status output_parameters(Output *output, const Parameter *parameters, const void *config);

typedef struct {
    Output *output;
    Element element;
    int columns;          /* numbers in a row */
    int64_t offset;       /* in the file */
    CardDataset *on_card; /* or NULL */
} OutputArray;

/* Makes a dataset [rows] or, with more than one column, [rows, columns]. */
COLLECTIVE Status output_array(Output *output, const char *path, Element element, int64_t rows, int columns,
                               OutputArray *array);
/* The same, but with two axes even if there is one column. */
COLLECTIVE Status output_matrix(Output *output, const char *path, Element element, int64_t rows, int columns,
                                OutputArray *array);
/* Makes a field's dataset, which names its unit as the attribute `dimension`. */
COLLECTIVE Status output_field(Output *output, const Field *field, int64_t rows, OutputArray *array);
/* Makes a dataset of any shape, real or complex, in which each value is a row. */
COLLECTIVE Status output_flat(Output *output, const char *path, Element element, bool is_complex, int rank,
                              const int64_t *shape, OutputArray *array);
/* Writes some rows from host memory. Each rank does so for itself, at any time and from any thread. */
LOCAL Status output_rows(const OutputArray *array, Slice rows, const void *values);
/* The same from the device's memory, after the work that is queued. */
LOCAL Status output_from_device(Team *team, const OutputArray *array, Slice rows, const void *values);
/* Where a row lies on the card, for a kernel that is to write so many, the last of them `span` rows on. */
LOCAL char *output_claim(const OutputArray *array, int64_t first, int64_t span, int64_t rows);
/* output_rows as an ArrayUse, whose context is the OutputArray. */
LOCAL Status output_piece(void *array, Slice rows, const void *values);

/* Reads back rows that any rank wrote before the file was last settled. */
LOCAL Status output_read_rows(const OutputArray *array, Slice rows, void *values);

/* Makes a dataset [count] from host memory that every rank has, each writing an equal part. */
COLLECTIVE Status output_shared(Output *output, const char *path, Element element, int64_t count,
                                const void *values);

/* Makes a dataset from an input array, each rank copying an equal part. */
COLLECTIVE Status output_copy(Output *output, const char *path, const Array *array);
