/* A power spectrum, from the device's sums over shells to the result. The sums are [items + 1, shells]: the
 * power of each item, and then the number of modes. */
#pragma once
#include "comm/team.h"
#include "io/folder.h"
#include "io/output.h"
#include "workloads/fft/part.h"

typedef struct {
    const Problem *problem;
    Team *team;
    Slice own;     /* the shells that this rank stores */
    double *sums;  /* on the host, for those */
    double *table; /* [1 + all items, all shells], modes first, for the CSV file; or NULL */
    OutputArray power, modes;
} Spectrum;

/* Warns if the CSV file would be too large to write. */
Status spectrum_announce(const Problem *problem, Job *job);

/* The team owns the memory. */
Status spectrum_create(Spectrum *spectrum, const Part *largest, Team *team);
/* These two are collective. The second adds up the ranks' sums for a window of shells, where items are cut.
 */
Status spectrum_begin(Spectrum *spectrum, Output *output);
Status spectrum_combine(Spectrum *spectrum, int64_t items, Slice window, const double *device_sums);
/* Any thread may call it. */
Status spectrum_store(Spectrum *spectrum, const Part *part, const double *device_sums);
/* Collective. */
Status spectrum_write_table(Spectrum *spectrum, const Path *folder);
