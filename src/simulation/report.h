/* Where the time and the memory went. Both functions are collective over the team. */
#pragma once
#include "simulation/simulation.h"

/* Adds the ranks, times, rate, memory and traffic to /run. */
COLLECTIVE Status report_run(const Simulation *self, Output *output);
COLLECTIVE Status report_table(const Simulation *self);
