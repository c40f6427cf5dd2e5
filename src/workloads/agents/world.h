/* A model's agents on all ranks, taken through its phases. */
#pragma once
#include "workloads/agents/events.h"
#include "workloads/agents/faults.h"
#include "workloads/agents/space.h"

typedef struct {
    const AgentModel *model;
    ModelCall call; /* what all phases share; after a step, it has that step's totals and the population */
    int64_t *next_id;
    Herd herd;
    Space space;
    Events events;
    PhaseCounts *counts; /* pinned */
    PhaseCounts sum;     /* over this step's phases */
    char *stage;         /* of rehearsals */
} World;

/* The model, the call and next_id are set beforehand. */
Status world_create(World *world, Team *team);

/* These are collective. The first makes `count` agents by INIT, and the second takes over those in the herd.
 */
Status world_populate(World *world, int64_t count);
Status world_adopt(World *world, Occasion occasion);
/* Gives the tallies of OBSERVE. */
Status world_observe(World *world, double *totals);
/* From now on, refuses positions that are too large for the precision. Call it again now and then, as a model
 * may begin to move only later. */
Status world_limit(World *world, Occasion occasion);
/* Sorts the agents once for each phase that has a radius, so that memory and connections are ready. */
Status world_warm_up(World *world);
/* From call.step to the next. */
Status world_step(World *world);
