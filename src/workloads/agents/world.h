/* A model's agents and grids on all ranks, taken through its phases. */
#pragma once
#include "engine/grids.h"
#include "engine/links.h"
#include "workloads/agents/events.h"
#include "workloads/agents/model.h"

/* When a fault arises: in agents that were read, in INIT or OBSERVE, in a step, or after one. */
typedef enum { IN_INPUT, AT_START, IN_STEP, AFTER_STEP } FaultSite;

typedef struct {
    const AgentModel *model;
    ModelCall call;                   /* what all phases share; after a step, it has the population */
    double totals[MODEL_TOTAL_LIMIT]; /* of the last step; see world_publish */
    int64_t *next_id;
    FieldSet agents;
    Cells cells;
    Search searches[MODEL_LIST_LIMIT]; /* by phase */
    Grids grids;
    Events events;

    Post post;
    Links links;
    bool located; /* the post and the links are for the rows as they now lie */
    Buffer posted, mail_items, mail_start;
    int64_t letters, later_letters; /* that wait in the outbox: this rank's, and all ranks' */
    const char *sender;             /* the phase that has sent any, or NULL */

    PhaseCounts *counts; /* pinned */
    PhaseCounts sum;     /* over this step's phases */
    bool uncollected;    /* the device's counts have more */
    char *scratch;       /* for a dry run of a few agents */
} World;

static inline bool world_has_grids(const World *world) {
    return world->grids.count > 0;
}

/* world.c. For so many agents, which are `made` by INIT or else read. Set the model, the call, the searches,
 * the grids' lattice and next_id first. */
LOCAL Status world_allocate(World *world, Team *team, int64_t count, int64_t edges, bool made);
/* Runs INIT on new agents, or on those in the set if the call `reads`, and gives its tallies. */
COLLECTIVE Status world_populate(World *world, double *totals);
/* Runs CELL_INIT, for the grids whose bits are not `given`. */
COLLECTIVE Status world_fill_cells(World *world, uint64_t given);
/* Takes over the agents in the set. */
COLLECTIVE Status world_adopt(World *world, FaultSite site);
/* Gives the tallies of OBSERVE and CELL_OBSERVE, and the counts of the kinds. */
COLLECTIVE Status world_observe(World *world, double *totals);
/* Sorts the agents and lists their links, so that memory and connections are ready. `unknown` gets an id in
 * the edges that no agent has, or −1. */
COLLECTIVE Status world_warm_up(World *world, int64_t *unknown);
/* From call.step to the next. */
COLLECTIVE Status world_step(World *world);
/* Whether STOP_WHEN holds. */
COLLECTIVE Status world_stops(World *world, bool *stops);

/* phases.c. Runs a function on the agents as they lie. */
COLLECTIVE Status phase_run(World *world, void *function, ModelCall call);
/* Gets agents, grids, links and mail ready for a phase of agents, and runs `function` on them. `unknown` is
 * NULL, or as above. */
COLLECTIVE Status phase_take(World *world, int phase, void *function, int64_t *unknown);
COLLECTIVE Status phase_run_cells(World *world, void *function, ModelCall call, bool changes);

/* counts.c. Forgets any counts and faults. Call it before the rest. */
LOCAL void world_reset(World *world);
/* Moves the device's counts to `counts`; and from there into the step's sum. The third does both, if need be.
 */
LOCAL Status world_fetch_counts(World *world);
LOCAL void world_keep_counts(World *world);
LOCAL Status world_collect(World *world);
/* Adds up what has run since the last call over the ranks, into the population and any `totals`. */
COLLECTIVE Status world_sum_up(World *world, FaultSite site, double *totals);
/* Whether the sum in a slot has changed, on all ranks together, since this rank's was `before`. */
COLLECTIVE Status world_tally_changed(World *world, int slot, const ExactSum *before, bool *changed);
/* Gives the model the world's totals. */
LOCAL Status world_publish(World *world);

/* limits.c. The first is the memory for a dry run, and the second says whether it takes one. */
LOCAL Status world_allocate_scratch(World *world);
LOCAL bool world_rehearses(const World *world);
/* Of positions, given one length each of the moves and the radii, which may be infinite. */
LOCAL void world_set_limits(World *world, double move, double radius);
/* From now on, refuses positions that are too large for the precision. Call it again now and then, as a model
 * may begin to move only later. */
COLLECTIVE Status world_limit(World *world, FaultSite site);
