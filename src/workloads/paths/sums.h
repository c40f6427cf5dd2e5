/* The sums over all paths, which are whole numbers, and the results that follow from them. */
#pragma once
#include "comm/team.h"
#include "io/folder/folder.h"
#include "io/hdf5/output.h"
#include "workloads/paths/options.h"

/* How many words hold them all; and pointing a batch's sums at such words, on the device or on the host. */
int64_t sums_words(const PathModel *model);
void sums_place(PathBatch *batch, int64_t *words);

/* `totals` points at the sums of all ranks, on the host. The first fills `quotes`, [maturities, strikes].
 * These are collective. */
Status sums_save(const PathBatch *totals, const PathsConfig *config, const Array *xi, Quote *quotes,
                 Output *output);
Status sums_write_smile(const Quote *quotes, const PathsConfig *config, const Comm *comm,
                        const Folder *folder);
