/* Where the time and the memory went. Both functions are collective over the team. */
#pragma once
#include "simulation/simulation.h"

/* Adds the ranks, times, rate, memory and traffic to /run. */
Status report_run(const Simulation *simulation, Output *output);
Status report_table(const Simulation *simulation);
