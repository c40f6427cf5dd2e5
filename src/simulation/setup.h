/* From a job's words to its first state, in this order. All of it is collective over the world, and is called
 * within simulation_attempt. */
#pragma once
#include "simulation/simulation.h"

/* Tells every rank of the others' devices. For a job, budgets follow the memory that is free now. */
COLLECTIVE Status simulation_survey(Simulation *self, bool for_job);
/* That, and opens the job and reads it against its workload's tables. */
COLLECTIVE Status simulation_open_job(Simulation *self, const JobSource *source);
/* Set the resources' `disk` and `open_ended` first. */
COLLECTIVE Status simulation_plan(Simulation *self);
/* Gives each rank its share, refuses a job that does not fit, and tells the user the plan. */
COLLECTIVE Status simulation_divide(Simulation *self);
/* In place of those, for a call of the library: all ranks work, in equal shares. */
COLLECTIVE Status simulation_share_evenly(Simulation *self);

/* Does work on the ranks with a share, the first of which speaks. The others go on to the next agreement. */
COLLECTIVE Status simulation_on_team(Simulation *self, SimulationWork *work, void *context);
/* As such work: allocates, reads the input, and prepares. */
COLLECTIVE Status simulation_load(Simulation *self);
