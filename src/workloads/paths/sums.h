/* The sums over all paths, which are whole numbers, and the results that follow from them. */
#pragma once
#include "comm/team.h"
#include "io/hdf5/output.h"
#include "workloads/paths/config.h"

/* How many words hold them all. */
LOCAL int64_t sums_words(const PathModel *model);
/* Points a batch's sums at such words, on the device or on the host. */
LOCAL Status sums_allocate(PathBatch *batch, Device *device, MemoryKind kind);
LOCAL void sums_clear(const PathBatch *batch, Device *device);

/* Writes the results over time. `totals` points at the sums of all ranks, on the host. */
COLLECTIVE Status sums_save(const PathBatch *totals, const PathsConfig *config, Output *output);
