/* --help and --info, on standard output. */
#pragma once
#include "app/options.h"
#include "simulation/simulation.h"

LOCAL void help_general(void);
LOCAL void help_workload(const Workload *workload);
LOCAL void help_info(const Simulation *simulation);
