/* Dividing a planned job among the ranks: their shares, and what the user is told of them. */
#pragma once
#include "simulation/simulation.h"

/* Sets every rank's share, from measured speeds unless the balance is even, and refuses a job that does not
 * fit the ranks' memory. */
COLLECTIVE Status balance_ranks(Simulation *self);

/* Whether the shares that the ranks now have fit their memory. */
typedef Status SharesFit(void *context, bool *fit);
/* The choice itself, from the ranks' speeds: as many as shorten a step and fit, GPUs and then the fastest
 * first. */
LOCAL Status balance_by_speed(RankInfo *members, int ranks, const Plan *plan, bool may_link, SharesFit *check,
                              void *context);

LOCAL Status announce_plan(const Simulation *self);
