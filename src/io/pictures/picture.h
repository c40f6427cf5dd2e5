/* Values as a PNG, in a colour map whose perceived lightness rises evenly from black. */
#pragma once
#include "base/status.h"
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    int width, height;
    const double *values; /* [height, width]; row 0 is drawn at the bottom */
    double low, high;     /* of the scale: black and below, and the brightest colour and above */
    bool linear;          /* rather than logarithmic */
} Picture;

LOCAL Status picture_print(FILE *file, const void *context); /* a FileWriter of a Picture */
