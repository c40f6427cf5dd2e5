/* A GADGET, AREPO or SWIFT snapshot as the job's arrays. */
#pragma once
#include "workloads/nbody/config.h"

/* Supplies the arrays that the file has and that were not given. */
Status from_gadget(NbodyConfig *config, Job *job, Array *arrays);
