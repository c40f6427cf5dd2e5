/* An HDF5 file that all ranks write together. It has a temporary name until it is whole and on the disk.
 * Every function but output_rows and output_read_rows is collective. */
#pragma once
#include "base/parameter.h"
#include "comm/comm.h"
#include "io/array.h"
#include "io/hdf5.h"

typedef struct {
    Comm *comm;
    Pool pool;
    const char *path, *name, *temporary;
    const char *previous; /* set it for a checkpoint, which is sealed, and whose forerunner gets this name */
    int folder, descriptor;
    bool locks; /* each write must lock its bytes */
    hid_t file;
    int64_t reserved; /* bytes */
} Output;

/* Call output_close even if this fails. */
Status output_open(Output *output, Comm *comm, const char *path);
/* Gives the file its name if every rank passes OK, and else removes it. Returns the agreed status. */
Status output_close(Output *output, Status status);

/* Makes it unless it is there. */
Status output_group(Output *output, const char *path);
/* Gives a dataset a second name. */
Status output_link(Output *output, const char *target, const char *path);

/* Attributes of the group at `path`. Every rank passes the same values. A `count` of 0 writes a scalar. */
Status output_numbers(Output *output, const char *path, const char *name, hid_t type, int count,
                      const void *values);
Status output_real(Output *output, const char *path, const char *name, double value);
Status output_whole(Output *output, const char *path, const char *name, int64_t value);
Status output_text(Output *output, const char *path, const char *name, const char *value);
Status output_parameter(Output *output, const Parameter *parameter, const void *config);
/* Every parameter that has a value and is not transient, at the root. */
Status output_parameters(Output *output, const Parameter *parameters, const void *config);

typedef struct {
    Output *output;
    Element element;
    int columns;    /* numbers in a row */
    int64_t offset; /* in the file */
} OutputArray;

/* Makes a dataset [rows] or, with more than one column, [rows, columns]. */
Status output_array(Output *output, const char *path, Element element, int64_t rows, int columns,
                    OutputArray *array);
/* The same, but with two axes even if there is one column. */
Status output_matrix(Output *output, const char *path, Element element, int64_t rows, int columns,
                     OutputArray *array);
/* Makes a dataset of any shape, real or complex, in which each value is a row. */
Status output_flat(Output *output, const char *path, Element element, bool is_complex, int rank,
                   const int64_t *shape, OutputArray *array);
/* Writes some rows from host memory. Each rank does so for itself, as often as it likes, and from any thread.
 */
Status output_rows(const OutputArray *array, Slice rows, const void *values);

/* Reads back rows that any rank wrote before the last agreement. */
Status output_read_rows(const OutputArray *array, Slice rows, void *values);

/* Makes a dataset [count] from host memory that every rank has, each writing an equal part. */
Status output_shared(Output *output, const char *path, Element element, int64_t count, const void *values);

/* Makes a dataset from an input array, each rank copying an equal part. */
Status output_copy(Output *output, const char *path, const Array *array);
