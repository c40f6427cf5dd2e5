/* The totals that a run's first step sees, and how outputs keep them. */
#pragma once
#include "workloads/agents/world.h"

typedef struct {
    bool unknown[MODEL_LIST_LIMIT];                        /* of the first state */
    char text[MODEL_LIST_LIMIT * (MODEL_NAME_LIMIT + 28)]; /* " a=1 b=2", which can hold NaN */
} FirstTotals;

/* Sets the world's totals. They come from INIT if it `made` the agents, or are `saved` ones if the agents are
 * as they were, and else from OBSERVE. Refuses a model that would read one that is unknown. */
COLLECTIVE Status totals_settle(FirstTotals *self, World *world, bool made, const char *saved,
                                const Job *job);
/* Refuses such a model before its agents are changed. */
LOCAL Status totals_check_renewable(const AgentModel *model);
/* Puts them in the config, and a checksum of the agents in the output. */
COLLECTIVE Status totals_save(FirstTotals *self, const World *world, AgentsConfig *config, Output *output);
