/* Coordinates in a periodic box. A side of 0 stands for open space. */
#pragma once
#include "math/portable.h"

/* From 0 up to the side, but never the side itself. */
FORMULA double box_wrap(double x, double box) {
    if (!(box > 0) || (x >= 0 && x < box)) return x;
    x = fmod(x, box);
    return x >= 0 ? x : x + box == box ? 0 : x + box;
}

/* The offset to the nearest image. */
FORMULA double box_nearest(double offset, double box) {
    return box > 0 && 2 * fabs(offset) > box ? offset - box * rint(offset / box) : offset;
}
