/* Arrays whose precision is known only at run time. */
#pragma once
#include "api/types.h"
#include "math/portable.h"

FORMULA int real_bytes(Precision precision) {
    return precision == F32 ? 4 : 8;
}

FORMULA double real_at(Precision precision, const void *values, int64_t index) {
    return precision == F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

FORMULA void set_real(Precision precision, void *values, int64_t index, double value) {
    if (precision == F32)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
}
