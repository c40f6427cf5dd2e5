/* --help and --info, on standard output. */
#pragma once
#include "app/roster.h"

/* The general help, or a workload's. */
Status help_print(const char *workload_name);

void help_info(const Roster *roster);
