/* What kriging adds to api/radial.h: its geometries, and random fields at any places. */
#pragma once
#include "api/radial.h"

#define KRIGING_KERNELS(K)         \
    K(kriging_place, KrigingPlace) \
    K(kriging_waves, KrigingWaves) K(kriging_field, KrigingField)

/* From the coordinates that users give to those in which distances are plain. */
typedef struct {
    int given, dimensions, drifts;
    bool sphere, stretched;
    double axes[3][3];
} Geometry;

/* kriging_place: fills rows of `dimensions` + `drifts`. It raises `stray` to the first point, counted back
 * from the end, whose latitude is beyond a pole. */
typedef struct {
    int64_t count;
    Geometry geometry;
    const double *points, *drift;
    int64_t point_step, drift_step;
    double *out;
    int64_t *stray;
    int masked; /* or 0; it then only sets rows of so many in `out` to NaN, where a drift is */
} KrigingPlace;

/* A field is a sum of so many plane waves, with random lengths, directions, phases and amplitudes. */
enum { WAVE_COUNT = 1024 };
typedef struct {
    double turns[3][WAVE_COUNT], phase[WAVE_COUNT], amplitude[WAVE_COUNT];
} PlaneWaves;

/* kriging_waves: draws `count` waves, for the fields from `first` on. Each has its own stretch of a
 * logarithmic scale from `low` to `high`, and the amplitude that the spectrum has there. */
typedef struct {
    int64_t count, first;
    uint64_t seed;
    Radial radial;
    double epsilon, sill;
    double shape, log_gamma; /* of the gamma distribution over which the covariance mixes Gaussians */
    double low, high, tail;  /* the last is the mass beyond the scale */
    double widening;         /* of those Gaussians as they are drawn, so that their tails have waves too */
    PlaneWaves *waves;
} KrigingWaves;

/* kriging_field: adds count / points fields, with noise, to out[point × point_step + field × field_step]; or
 * sets that to what they leave of the `measured` values. The noise follows from the place, and has the
 * variance nugget × `spread`. */
typedef struct {
    int64_t count, first;
    uint64_t seed;
    int dimensions, width;
    Queries points;
    const PlaneWaves *waves;
    double nugget, fineness;         /* places nearer than 1 / the second are one */
    const double *spread, *measured; /* or both NULL */
    double *out;
    int64_t point_step, field_step;
} KrigingField;
