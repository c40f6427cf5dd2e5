/* HDF5 datasets and attributes as arrays. */
#pragma once
#include "io/array.h"
#include "io/hdf5.h"

/* Takes a dataset or an attribute, which must stay open as long as the pool lasts. */
Status dataset_open(Pool *pool, hid_t object, const char *origin, Array *array);

/* Opens the dataset at `path` in `file`; `file_name` is for messages. */
Status dataset_open_path(Pool *pool, hid_t file, const char *file_name, const char *path, Array *array);
