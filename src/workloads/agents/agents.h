/* The state of a job that steps a model, and the parts of its hooks that agents.c leaves to other files. */
#pragma once
#include "engine/image.h"
#include "workloads/agents/world.h"

typedef struct {
    AgentsConfig config;
    const Job *job;
    Device *device;
    Array *arrays;
    int64_t count; /* at the start */
    AgentModel model;
    World world;
    ModelTable tables[MODEL_LIST_LIMIT]; /* as the device has them */

    /* Of frames. */
    Image image;
    AgentExport export;
    Buffer points;

    /* Of the totals. */
    bool unknown[MODEL_LIST_LIMIT];  /* of the first state */
    double before[MODEL_LIST_LIMIT]; /* as OBSERVE counted them, before a change */
    char totals_text[MODEL_LIST_LIMIT * (MODEL_NAME_LIMIT + 28)]; /* " a=1 b=2", which can hold NaN */
} Agents;

/* Whether INIT makes the agents. */
static inline bool agents_are_made(const Agents *self) {
    return self->config.count != NO_INTEGER;
}

/* state.c. The first counts the agents, and checks their arrays and where they are. The others are hooks. */
COLLECTIVE Status state_plan(Agents *self, Job *job, Team *team);
LOCAL Status state_allocate(void *state, Team *team);
COLLECTIVE Status state_load(void *state);
COLLECTIVE Status state_save(void *state, Output *output);

/* frames.c. The last is a hook. */
LOCAL Status agent_frames_plan(Agents *self);
LOCAL Status agent_frames_reserve(Agents *self);
COLLECTIVE Status agent_frames_draw(void *state, Picture *frame);

/* totals.c. Sets the world's totals. They come from INIT if it made the agents, or are saved ones if the
 * agents are as they were, and else from OBSERVE. Refuses a model that would read one that is unknown. */
COLLECTIVE Status totals_settle(Agents *self);
/* Around a change to live agents. The first, a hook, refuses such a model. The second counts again what
 * OBSERVE counts, and leaves the rest, such as the last step's events. */
COLLECTIVE Status totals_before_write(void *state);
COLLECTIVE Status totals_renew(Agents *self);
/* Puts them in the config, and a checksum of the agents in the output. */
COLLECTIVE Status totals_save(Agents *self, Output *output);
