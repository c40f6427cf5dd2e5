/* HDF5 datasets and attributes as arrays. */
#pragma once
#include "io/arrays/array.h"
#include "io/hdf5/hdf5.h"

/* Opens a dataset that is known to exist, with the chunk cache that reading it piecewise needs, and refuses
 * storage that cannot be read. The pool closes it. */
LOCAL Status dataset_handle(Pool *pool, hid_t file, const char *path, const char *origin, hid_t *dataset);

/* Takes a dataset or an attribute, which must stay open as long as the pool lasts. */
LOCAL Status dataset_open(Pool *pool, hid_t object, const char *origin, Array *array);

/* Opens the dataset at `path` in `file`; `file_name` is for messages. */
LOCAL Status dataset_open_path(Pool *pool, hid_t file, const char *file_name, const char *path, Array *array);

/* Makes a dataset's array follow netCDF's attributes for packed values, gaps and dimensions, if it has any.
 */
LOCAL Status netcdf_decode(Pool *pool, hid_t dataset, Array *array);

/* How many values it has; 0 if there is none. */
LOCAL int64_t dataset_count(hid_t file, const char *path);
