/* Sampling that the spherical models and the galaxies share. */
#pragma once
#include "math/philox.h"

/* Sets `vector` to `length` times a random direction. */
static inline void draw_direction(Draws *draws, double length, double vector[3]) {
    double z = 2 * draw_uniform(draws) - 1, angle = 2 * M_PI * draw_uniform(draws),
           across = length * sqrt(1 - z * z);
    vector[0] = across * cos(angle);
    vector[1] = across * sin(angle);
    vector[2] = length * z;
}

/* A radius in a Plummer sphere of scale 1, within the inner `share` of its mass. */
static inline double draw_plummer_radius(Draws *draws, double share) {
    double root = cbrt(share * (1 - draw_uniform(draws)));
    return root / sqrt(1 - root * root);
}
