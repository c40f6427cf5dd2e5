/* The parameters and fields of fft, and the problem that they pose. */
#pragma once
#include "engine/fourier/problem.h"
#include "workloads/workload.h"

typedef struct {
    int operation, norm, precision, generate;
    List axes, box, shape;
    int64_t length, seed;
    const char *missing;
} FftConfig;

enum { FFT_FIELD, FFT_TRANSFORM, FFT_K, FFT_MODES, FFT_POWER, FFT_POTENTIAL };
extern const Parameter fft_parameters[];
extern const Field fft_arrays[];

/* Also settles the parameters that have no fixed default, and writes the plan's summary. */
LOCAL Status problem_settle(Problem *problem, FftConfig *config, Job *job, const Array *given, Plan *plan);
