/* The totals that a run's first step sees, and how outputs keep them. */
#pragma once
#include "workloads/agents/world.h"

typedef struct {
    bool unknown[MODEL_LIST_LIMIT];                        /* of the first state */
    char text[MODEL_LIST_LIMIT * (MODEL_NAME_LIMIT + 28)]; /* " a=1 b=2", which can hold NaN */
} FirstTotals;

/* Sets the world's totals. They come from INIT or from an output whose agents are as it saved them, and else
 * from OBSERVE. Refuses a model that would read one that is unknown. Collective, like the next. */
Status totals_settle(FirstTotals *self, World *world, const AgentsConfig *config, const Job *job);
/* Puts them in the config, and a checksum of the agents in the output. */
Status totals_save(FirstTotals *self, const World *world, AgentsConfig *config, Output *output);
