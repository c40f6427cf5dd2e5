/* A table as the job's arrays. */
#pragma once
#include "workloads/nbody/config.h"

/* Supplies the arrays that the file has and that were not given. */
LOCAL Status from_table(const char *path, Job *job, Array *arrays);
