/* An HDF5 file as the job's bodies: a GADGET, AREPO, GIZMO or SWIFT snapshot, or one of our own results. */
#pragma once
#include "workloads/nbody/config.h"

/* Supplies the arrays that the file has and that were not given, and likewise G and time. */
Status from_gadget(NbodyConfig *config, Job *job, Array *arrays);
