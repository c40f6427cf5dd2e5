/* Smoothing a picture of points by as much as each part of it needs. */
#pragma once
#include "base/status.h"

/* Spreads each pixel's value over about the least disc that holds `weight`, up to some 40 pixels across. The
 * sum is kept, but for what crosses the edges. */
LOCAL Status smooth_picture(double *values, int width, int height, double weight);
