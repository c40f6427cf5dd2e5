/* --help and --info, on standard output. */
#pragma once
#include "app/options.h"
#include "simulation/simulation.h"

void help_general(void);
void help_workload(const Workload *workload);
void help_info(const Simulation *simulation);
