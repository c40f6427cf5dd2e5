/* A power spectrum, from the sums over shells to the result. */
#pragma once
#include "engine/fourier/operation.h"
#include "io/hdf5/output.h"
#include "io/tables/csv.h"
#include "workloads/fft/config.h"

/* Start it with the first two. */
typedef struct {
    const Problem *problem;
    const Workspace *workspace;
    OutputArray power, modes;
    int64_t *table_modes;
    double *table_power; /* [items, shells] */
} Spectrum;

/* Names the CSV file as the plan's view, or warns that it would be too large. */
LOCAL Status spectrum_announce(const Problem *problem, Job *job, const char **views);
COLLECTIVE Status spectrum_begin(Spectrum *spectrum, Output *output);
/* Any thread may call it. */
LOCAL Status spectrum_store(Spectrum *spectrum, const Part *part, const double *device_sums);
/* From the values in the result. */
LOCAL Status spectrum_table(Spectrum *spectrum, Csv *table);
