/* snapshots.xdmf, which shows a run's snapshots to ParaView as one series in time, in XDMF 2. */
#pragma once
#include "io/folder/folder.h"
#include "io/hdf5/output.h"

/* Readers take no points on a line, so a snapshot that has them must also hold them as this [n,2] dataset. */
#define XDMF_LINE "_line"

typedef struct XdmfSnapshot {
    int64_t number, rows;
    double time;
    struct XdmfSnapshot *next;
} XdmfSnapshot;

/* Start it with the first three. The first field gives the points, and the rest are values on them. */
typedef struct {
    Pool *pool;
    const Field *fields;
    int field_count;
    XdmfSnapshot *first, *last;
    int64_t count, listed;
} Xdmf;

/* Adds to a snapshot the list of its points, without which ParaView's newer readers draw nothing. */
#define XDMF_VERTICES "xdmf/vertices"
COLLECTIVE Status xdmf_write_vertices(Output *snapshot, int64_t rows);

/* Notes a snapshot, and rewrites the file in `folder` unless that is NULL. To keep that linear in time, a
 * long list may lag by a hundredth until xdmf_finish. */
LOCAL Status xdmf_add(Xdmf *xdmf, const Folder *folder, int64_t number, double time, int64_t rows);
LOCAL Status xdmf_finish(Xdmf *xdmf, const Folder *folder);
