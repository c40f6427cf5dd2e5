/* The arithmetic of each operation, on a part that is on the device. */
#pragma once
#include "engine/fourier.h"
#include "workloads/fft/slabs.h"
#include "workloads/fft/spectrum.h"

/* What lasts from round to round. */
typedef struct {
    Fourier fourier;
    Slabs slabs; /* where items are cut */
    Spectrum spectrum;
    Arena arena;
} Tools;

/* Takes the part from the start of `memory`, an arena, laid out as in the file. `*result` is then laid out as
 * in the result, but not normalised; or it is a spectrum's sums. Collective where items are cut. */
Status operation_run(Tools *tools, const Part *part, char *memory, const void **result);
