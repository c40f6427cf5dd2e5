/* --help and --info, on standard output. */
#pragma once
#include "app/roster.h"
#include "workloads/workload.h"

void help_general(void);
void help_workload(const Workload *workload);
void help_info(const Roster *roster);
