/* A snapshot, or one of our own results, as the job's bodies. */
#pragma once
#include "workloads/nbody/config.h"

/* Supplies the arrays that the file has and that were not given, and likewise the time. */
LOCAL Status from_snapshot(NbodyConfig *config, Job *job, Array *arrays);
