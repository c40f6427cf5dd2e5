/* A model's agents on all ranks, taken through its phases. */
#pragma once
#include "workloads/agents/events.h"
#include "workloads/agents/model.h"

/* When a fault arises: in agents that were read, in INIT or OBSERVE, in a step, or after one. */
typedef enum { IN_INPUT, AT_START, IN_STEP, AFTER_STEP } FaultSite;

typedef struct {
    const AgentModel *model;
    ModelCall call; /* what all phases share; after a step, it has that step's totals and the population */
    int64_t *next_id;
    FieldSet agents;
    Cells cells;
    Search searches[MODEL_LIST_LIMIT]; /* by phase */
    Events events;
    PhaseCounts *counts; /* pinned */
    PhaseCounts sum;     /* over this step's phases */
    char *scratch;       /* for a dry run of a few agents */
} World;

/* For so many agents, which are `made` by INIT or else read. Set the model, the call, the searches and
 * next_id first. */
LOCAL Status world_allocate(World *world, Team *team, int64_t count, bool made);
/* Forgets any counts and faults. Call it before the rest. */
LOCAL void world_reset(World *world);

/* The first makes the agents by INIT, and the second takes over those in the set. */
COLLECTIVE Status world_populate(World *world);
COLLECTIVE Status world_adopt(World *world, FaultSite site);
/* Gives the tallies of OBSERVE. */
COLLECTIVE Status world_observe(World *world, double *totals);
/* From now on, refuses positions that are too large for the precision. Call it again now and then, as a model
 * may begin to move only later. */
COLLECTIVE Status world_limit(World *world, FaultSite site);
/* Sorts the agents once for each phase that has a radius, so that memory and connections are ready. */
COLLECTIVE Status world_warm_up(World *world);
/* From call.step to the next. */
COLLECTIVE Status world_step(World *world);
