/* Frames of points, each part of which is smoothed by as much as it needs. */
#pragma once
#include "engine/image.h"

/* The row of `frame_smoothing`, which is the `neighbours` below. */
/* clang-format off */
#define SMOOTHING_PARAMETER(Config, usual)                                                               \
    PARAMETER(Config, frame_smoothing), .incidental = true, .range = "[0, 1e6]", .needs = "frame_every", \
    .help = "Frames spread each point over the disc that holds about so many; 0 for none. Default: " usual
/* clang-format on */

/* Settles a parameter that was not given. A run that goes on with a colour scale but no smoothing, as those
 * of version 0.1.0 do, keeps its plain points. One that turns from those to smoothing chooses its scale
 * again. */
LOCAL void smoothing_settle(double *neighbours, bool suits, Camera *camera, const Job *job, int64_t step);

/* The picture of a finished image, whose values it changes. Each pixel's weight is spread over about the
 * least disc that holds `neighbours` of the lightest weights, up to some 40 pixels across, but for a small
 * part that stays as a point. The sum is kept. Only the first rank's picture is of use. */
LOCAL Status smoothing_draw(const Image *image, double neighbours, Picture *frame);
