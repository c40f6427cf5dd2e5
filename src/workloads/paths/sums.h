/* The sums over all paths, which are whole numbers, and the results that follow from them. */
#pragma once
#include "comm/team.h"
#include "io/hdf5/output.h"
#include "io/tables/csv.h"
#include "workloads/paths/options.h"

/* How many words hold them all. */
LOCAL int64_t sums_words(const PathModel *model);
/* Points a batch's sums at such words, on the device or on the host. */
LOCAL Status sums_allocate(PathBatch *batch, Device *device, MemoryKind kind);
LOCAL void sums_clear(const PathBatch *batch, Device *device);

/* `totals` points at the sums of all ranks, on the host. It fills `quotes`. */
COLLECTIVE Status sums_save(const PathBatch *totals, const PathsConfig *config, const Array *xi,
                            Quote *quotes, Output *output);

typedef struct {
    Quote *quotes; /* [maturities, strikes] */
    const PathsConfig *config;
} Smile;

LOCAL Csv sums_smile(const Smile *smile);
