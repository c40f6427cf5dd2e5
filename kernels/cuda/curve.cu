// The kernels of api/rows.h and api/curve.h on a GPU.
#include "cuda/stream.cuh"
#include "math/curve.h"

EACH_KERNEL(rows_pick, RowsPick)
EACH_KERNEL(rows_copy, RowsCopy)
EACH_KERNEL(rows_add, RowsAdd)
EACH_KERNEL(rows_survey, RowsSurvey)
EACH_KERNEL(rows_convert, RowsConvert)
EACH_KERNEL(curve_keys, CurveKeys)
EACH_KERNEL(curve_merge, CurveMerge)
EACH_KERNEL(curve_count, CurveCount)
EACH_KERNEL(curve_compact, CurveCompact)
