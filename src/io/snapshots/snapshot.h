/* The particles of a snapshot, in one file or several, as arrays: GADGET's and its kin's in HDF5, GADGET's
 * binary formats, and Tipsy. Rows are in order of type, and within a type in order of file, so that the
 * number of files changes nothing. */
#pragma once
#include "io/job/job.h"
#include "io/snapshots/piece.h"

#define SNAPSHOT_FIELD_NAMES "position|velocity|mass|id|type"

typedef struct Snapshot Snapshot;

/* Lists what all the pieces hold, given any one of them. The job owns the snapshot. */
LOCAL Status snapshot_open(Job *job, const char *path, const Snapshot **snapshot);

LOCAL const GadgetHeader *snapshot_header(const Snapshot *snapshot);
LOCAL int64_t snapshot_count(const Snapshot *snapshot, int type);

/* Leaves the array as it is if no particle has velocities or ids; refuses a field that only some have. */
LOCAL Status snapshot_array(Job *job, const Snapshot *snapshot, SnapshotField field, const Field *spec,
                            Array *array);
