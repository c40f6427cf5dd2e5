/* The kernels of api/rows.h and api/curve.h on a CPU. */
#include "math/curve.h"
#include "cpu/kernels.h"

EACH_KERNEL(rows_pick, RowsPick, LIGHT_GRAIN)
EACH_KERNEL(rows_copy, RowsCopy, LIGHT_GRAIN)
EACH_KERNEL(rows_add, RowsAdd, 16 * LIGHT_GRAIN)
EACH_KERNEL(rows_survey, RowsSurvey, 32)
EACH_KERNEL(rows_convert, RowsConvert, LIGHT_GRAIN)
EACH_KERNEL(curve_keys, CurveKeys, LIGHT_GRAIN / 8)
EACH_KERNEL(curve_merge, CurveMerge, LIGHT_GRAIN)
EACH_KERNEL(curve_count, CurveCount, LIGHT_GRAIN / 8)
EACH_KERNEL(curve_compact, CurveCompact, LIGHT_GRAIN)
