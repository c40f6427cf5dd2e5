/* A model as the job's arrays. */
#pragma once
#include "workloads/nbody/config.h"

/* Supplies whichever of position, velocity, mass and type were not given. */
COLLECTIVE Status generate_arrays(const NbodyConfig *config, Job *job, Comm *comm, Array *arrays);
