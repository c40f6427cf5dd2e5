/* The attributes by which netCDF and the CF conventions pack a dataset's values and mark its gaps. */
#pragma once
#include "io/arrays/array.h"
#include "io/hdf5/hdf5.h"

/* Makes the dataset's array follow them, if it has any. */
LOCAL Status netcdf_decode(Pool *pool, hid_t dataset, Array *array);
