/* Flat arrays that are made of others, which must be conformed and have no digest. The pool owns what they
 * need. */
#pragma once
#include "io/arrays/array.h"

/* Refuses other shapes, and axes that are known to lie otherwise. */
LOCAL Status arrays_require_alike(const Array *array, const Array *other);

/* Gives arrays of one shape a new first axis. `names` may tell their directions. */
LOCAL Status array_stack(Pool *pool, const Array *parts, const char *const *names, int count, Array *stack);

/* Keeps some of an array, as NumPy's index would: `5,:,-64:,::2`. A stack's own axis is passed over. */
LOCAL Status array_select(Pool *pool, const char *index, Array *array);

/* Turns a map over if it says that its rows run from north to south. */
LOCAL Status array_from_south(Pool *pool, Array *map);
