/* Points seen through a pinhole camera. */
#pragma once
#include "api/types.h"

typedef struct {
    double target[3];
    double cos_yaw, sin_yaw, cos_pitch, sin_pitch;
    double distance, focal, centre_x, centre_y;
} Lens;

/* `points` is [count,3] reals, aligned to 16 bytes. */
typedef struct {
    Lens lens;
    Precision precision;
    int64_t count;
    const void *points;
} View;

/* project_points: fills `screen`, which is laid out like the points, with x, y and depth. */
typedef struct {
    View view;
    void *screen;
} ProjectPoints;

/* A pixel's sum is `digits` signed digits of `digit_bits` bits, each in an int64_t with room for a term from
 * every point. The top digit counts units of 1 / `scale`. */
typedef struct {
    int width, height, digits, digit_bits;
    double scale;
    int64_t *words; /* [digits, height, width], the top digit first */
    int64_t *quads; /* [digits, height + 1, width + 1, 4] of scratch, at first zeroed, that speeds a GPU up;
                       or NULL */
} ImageSums;

/* project_deposit: shares each point's weight among the four nearest pixel centres. */
typedef struct {
    View view;
    const double *weight; /* [count], or NULL for 1 */
    const int64_t *type;  /* [count] in 0…63, or NULL; only points whose bit is set in `types` count */
    uint64_t types;
    ImageSums image;
    void *screen; /* if not NULL, it is filled as by project_points */
} ProjectDeposit;
