/* What start-up tells the user. */
#pragma once
#include "app/roster.h"
#include "workloads/workload.h"

/* The job; each rank's device, slice and memory; how ranks exchange; and what could be better. */
Status announce_plan(Roster *roster, const Workload *workload, const Plan *plan, bool linked);
