/* Dividing a planned job among the ranks: their shares, their link, and what the user is told of both. */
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

COLLECTIVE Status link_choose(Simulation *self);
/* Gives the team the link, if one was chosen. Under TRANSPORT_AUTO, a team that cannot join goes on with MPI.
 */
COLLECTIVE Status link_join(Simulation *self);

LOCAL Status announce_plan(const Simulation *self);
