/* The state of a job that steps a model, and the parts of its hooks that agents.c leaves to other files. */
#pragma once
#include "engine/image.h"
#include "workloads/agents/world.h"

/* Flat frames. */
typedef struct {
    bool used;
    int field, grid; /* that are shown, among the arrays; or NO_ARRAY */
    PaintWork work;
    int64_t *keys; /* [height, width], on the host like the next */
    unsigned char *colours;
} Painting;

typedef struct {
    AgentsConfig config;
    Job *job;
    Device *device;
    Array *arrays;
    int64_t count;       /* at the start */
    bool reads, creates; /* the agents come from arrays; INIT runs */
    bool stopped;        /* by STOP_WHEN */
    AgentModel model;
    World world;
    ModelTable tables[MODEL_LIST_LIMIT]; /* as the device has them */

    /* Of frames. */
    Image image;
    AgentExport export;
    Buffer points;
    Painting painting;

    /* Of the totals, by slot. */
    bool unknown[MODEL_TOTAL_LIMIT];  /* of the first state */
    double before[MODEL_TOTAL_LIMIT]; /* as OBSERVE counted them, before a change */
    char totals_text[MODEL_TOTAL_LIMIT * (MODEL_NAME_LIMIT + 32)]; /* " a=1 b=2", which can hold NaN */
} Agents;

/* agents.c. The first sets the world's call from the config, and the others are hooks. */
LOCAL Status agents_configure(Agents *self);
COLLECTIVE Status agents_plan(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan);
COLLECTIVE Status agents_prepare(void *state);
COLLECTIVE Status agents_renew(void *state, uint64_t written);
COLLECTIVE Status agents_advance(void *state, int64_t steps, double *row, double *work);

/* start.c. The first counts the agents that INIT is to make. The second finds where they come from, and
 * checks their arrays and where they are. */
LOCAL Status start_count(Agents *self);
COLLECTIVE Status start_plan(Agents *self, Team *team, Plan *plan);

/* state.c. The first reads the tables onto the device. The others are hooks. */
LOCAL Status state_allocate_tables(Agents *self, Team *team);
LOCAL Status state_load_tables(Agents *self, Team *team);
COLLECTIVE Status state_load_agents(Agents *self, const FieldSet *agents);
LOCAL Status state_allocate(void *state, Team *team);
COLLECTIVE Status state_load(void *state);
COLLECTIVE Status state_save(void *state, Output *output);

/* landscape.c. The first gives a job with no box that of its grids, and the second finds their cells. */
LOCAL Status landscape_plan(Agents *self);
LOCAL Status landscape_configure(Agents *self);
COLLECTIVE Status landscape_load(Agents *self);
/* Runs CELL_INIT, if it is to. */
COLLECTIVE Status landscape_fill(Agents *self);
COLLECTIVE Status landscape_save(Agents *self, Output *output);

/* frames.c. The last is a hook. */
LOCAL Status agent_frames_plan(Agents *self);
LOCAL Status agent_frames_allocate(Agents *self, Team *team);
COLLECTIVE Status agent_frames_draw(void *state, Picture *frame);
/* painting.c: the same for flat frames. The first also decides whether they are used. */
LOCAL Status painting_plan(Agents *self);
LOCAL Status painting_allocate(Agents *self, Team *team);
COLLECTIVE Status painting_draw(Agents *self, Picture *frame);

/* totals.c. Sets the world's totals. They come from INIT if it made the agents, or are saved ones if the
 * agents are as they were, and else from OBSERVE. Refuses a model that would read one that is unknown.
 * `*kept` is whether they are saved ones. */
COLLECTIVE Status totals_settle(Agents *self, bool *kept);
/* Around a change to live agents. The first, a hook, refuses such a model. The second counts again what
 * OBSERVE counts, and leaves the rest, such as the last step's events. */
COLLECTIVE Status totals_before_write(void *state);
COLLECTIVE Status totals_renew(Agents *self);
/* Puts them in the config, and a checksum of the agents in the output. */
COLLECTIVE Status totals_save(Agents *self, Output *output);
