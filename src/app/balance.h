/* Each rank's share of a job. */
#pragma once
#include "app/roster.h"
#include "workloads/workload.h"

/* Sets every member's share, from measured speeds unless the balance is even, and refuses a job that does not
 * fit the ranks' memory. Collective. */
Status balance_ranks(Roster *roster, const Options *options, const Workload *workload, const void *self,
                     const Plan *plan);

/* The choice itself, from the members' speeds: as many ranks as shorten a step, GPUs and then the fastest
 * first. */
Status balance_by_speed(Member *members, int ranks, const Plan *plan, bool may_link);
