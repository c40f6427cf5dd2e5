/* A spectrum's datasets in the result, and its table. */
#pragma once
#include "engine/fourier/operation.h"
#include "workloads/fft/config.h"

enum { SPECTRUM_LIMIT = 3, COLUMN_LIMIT = 4 };

typedef struct {
    const Problem *problem;
    int count, columns; /* of the datasets beside k and modes; a complex one has two columns */
    int arrays[SPECTRUM_LIMIT];
    OutputArray modes, outputs[SPECTRUM_LIMIT];
    int64_t *table_modes;
    double *table[SPECTRUM_LIMIT]; /* each as its dataset */
} Spectra;

LOCAL Status spectra_plan(Spectra *spectra, const Problem *problem, Job *job, Plan *plan);
COLLECTIVE Status spectra_begin(Spectra *spectra, Output *output);
/* Writes these shells of the part's items. */
LOCAL Status spectra_store(const Spectra *spectra, const Part *part, const Sums *sums, Slice shells);
LOCAL Status spectra_view(Spectra *spectra, Csv *table);
