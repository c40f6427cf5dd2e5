/* The parameters and fields of fft, and the problem that they pose. */
#pragma once
#include "engine/fourier/power_table.h"
#include "engine/fourier/problem.h"
#include "workloads/workload.h"

typedef struct {
    int operation, norm, precision, generate, window;
    List axes, component_axes, falling_axes, box, shape;
    int64_t length, seed;
    bool fixed_amplitude;
    const char *missing, *select;
} FftConfig;

enum {
    FFT_FIELD,
    FFT_SECOND_FIELD,
    FFT_INPUT_POWER,
    FFT_TRANSFORM,
    FFT_POTENTIAL,
    FFT_K,
    FFT_MODES,
    FFT_POWER,
    FFT_COHERENCE,
    FFT_QUADRATURE,
    FFT_ENERGY,
    FFT_SOLENOIDAL,
    FFT_COMPRESSIVE
};
extern const Parameter fft_parameters[];
extern const Field fft_arrays[];
#define FFT_OPERATIONS \
    "forward|inverse|real_forward|real_inverse|spectrum|poisson|energy_spectrum|cross_spectrum|random_field"
enum { NORM_BACKWARD, NORM_ORTHO, NORM_FORWARD };

/* Selects from the arrays, drops those that the operation does not use, and describes the field, which may be
 * made up. */
LOCAL Status config_find_field(const FftConfig *config, Job *job, Array *arrays, Array *field);

static inline bool axes_include(const List *axes, int axis) {
    for (int k = 0; k < axes->count; ++k)
        if (axes->values[k] == axis) return true;
    return false;
}

/* Settles `axes` and, for an energy spectrum, `component_axes` and `falling_axes`. `*components` is the axis
 * that counts those, or −1. */
LOCAL Status axes_settle(FftConfig *config, Job *job, const Array *field, int *components);

/* Also settles the parameters that have no fixed default, and writes the plan's summary. */
LOCAL Status problem_settle(Problem *problem, FftConfig *config, Job *job, Array *arrays, Plan *plan);
