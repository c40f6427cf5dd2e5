/* Values as a PNG, in a colour map whose perceived lightness rises evenly from black. */
#pragma once
#include "base/status.h"
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    int width, height;
    const double *values;         /* [height, width]; row 0 is drawn at the bottom */
    double low, high;             /* of the scale: black and below, and the brightest colour and above */
    bool linear;                  /* rather than logarithmic */
    const unsigned char *colours; /* [height, width, 3] of sRGB in place of the values, or NULL */
} Picture;

/* The colour map, from level 0 to 1. */
LOCAL void picture_shade(double level, unsigned char colour[3]);

LOCAL Status picture_print(FILE *file, const void *context); /* a FileWriter of a Picture */
