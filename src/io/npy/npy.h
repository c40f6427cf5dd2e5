/* NumPy's .npy files, of versions 1 to 3, as NEP 1 and numpy.lib.format define them. */
#pragma once
#include "io/tables/table.h"

LOCAL bool npy_is_file(const Source *source);
/* Leaves the array as it is if the file holds records, which are a table. */
LOCAL Status npy_array(Pool *pool, const Source *source, Array *array);
/* Takes records, or an array of one or two axes. */
LOCAL Status npy_table(Pool *pool, const Source *source, Table *table);
