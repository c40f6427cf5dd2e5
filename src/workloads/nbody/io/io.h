/* Where the bodies come from, and how other programs can read them. */
#pragma once
#include "workloads/nbody/config.h"
#include "workloads/nbody/system.h"

/* Leaves each input array of every job given and equally long, and sets the plan's items. */
COLLECTIVE Status input_open(NbodyConfig *config, Job *job, Array *arrays, const Resources *given,
                             Plan *plan);

/* Supplies the arrays that the file has and that were not given. */
COLLECTIVE Status from_table(const char *path, Job *job, Team *team, Array *arrays);

/* Supplies the arrays that the file has and that were not given, and likewise the time. */
LOCAL Status from_snapshot(NbodyConfig *config, Job *job, Array *arrays);

/* Of `units`. */
enum { UNIT_LENGTH, UNIT_MASS, UNIT_SPEED };

/* G, in those units. */
LOCAL double units_gravity(const List *units);

/* Takes what the job does not give from the files of its bodies, and tells where G came from. A comoving job
 * that has neither is left without. */
LOCAL Status units_settle(NbodyConfig *config, Job *job);
/* States them for other programs, in the output's Header and in a group Units. */
COLLECTIVE Status units_save(const NbodyConfig *config, Output *output);

/* Writes /Header and /PartTypeN, after the root datasets. */
COLLECTIVE Status to_gadget(const BodySystem *bodies, Output *output);
