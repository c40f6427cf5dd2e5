/* The units of a job's numbers, and the G that goes with them. */
#pragma once
#include "workloads/nbody/config.h"

/* Of `units`. */
enum { UNIT_LENGTH, UNIT_MASS, UNIT_SPEED };

/* Takes what the job does not give from the files of its bodies, and tells where G came from. */
LOCAL Status units_settle(NbodyConfig *config, Job *job);
/* States them for other programs, in the output's Header and in a group Units. */
COLLECTIVE Status units_save(const NbodyConfig *config, Output *output);
