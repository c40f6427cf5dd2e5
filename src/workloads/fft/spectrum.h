/* A power spectrum, from the device's sums over shells to the result. The sums are [items + 1, shells]: the
 * power of each item, and then the number of modes. */
#pragma once
#include "comm/team.h"
#include "io/folder/folder.h"
#include "io/hdf5/output.h"
#include "workloads/fft/part.h"

typedef struct {
    const Problem *problem;
    Team *team;
    Slice own;    /* the shells that this rank stores */
    double *sums; /* on the host, for those */
    OutputArray power, modes;
} Spectrum;

/* Names the CSV file as the plan's view, or warns that it would be too large. */
Status spectrum_announce(const Problem *problem, Job *job, const char **views);

/* The team owns the memory. */
Status spectrum_create(Spectrum *spectrum, const Part *largest, Team *team);
/* These two are collective. The second adds up the ranks' sums for a window of shells, where items are cut.
 */
Status spectrum_begin(Spectrum *spectrum, Output *output);
Status spectrum_combine(Spectrum *spectrum, int64_t items, Slice window, const double *device_sums);
/* Any thread may call it. */
Status spectrum_store(Spectrum *spectrum, const Part *part, const double *device_sums);
/* From the values in the result. */
Status spectrum_write_table(const Spectrum *spectrum, const Folder *folder);
