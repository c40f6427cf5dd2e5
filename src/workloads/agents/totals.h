/* The totals that a run's first step sees, and how outputs keep them. */
#pragma once
#include "workloads/agents/world.h"

typedef struct {
    bool unknown[MODEL_LIST_LIMIT];                        /* of the first state */
    double before[MODEL_LIST_LIMIT];                       /* as OBSERVE counted them, before a change */
    char text[MODEL_LIST_LIMIT * (MODEL_NAME_LIMIT + 28)]; /* " a=1 b=2", which can hold NaN */
} FirstTotals;

/* Sets the world's totals. They come from INIT if it `made` the agents, or are `saved` ones if the agents are
 * as they were, and else from OBSERVE. Refuses a model that would read one that is unknown. */
COLLECTIVE Status totals_settle(FirstTotals *self, World *world, bool made, const char *saved,
                                const Job *job);
/* Around a change to live agents. The first refuses such a model. The second counts again what OBSERVE
 * counts, and leaves the rest, such as the last step's events. */
COLLECTIVE Status totals_before_write(FirstTotals *self, World *world);
COLLECTIVE Status totals_renew(const FirstTotals *self, World *world);
/* Puts them in the config, and a checksum of the agents in the output. */
COLLECTIVE Status totals_save(FirstTotals *self, const World *world, AgentsConfig *config, Output *output);
