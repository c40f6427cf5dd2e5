/* An ensemble: many runs of one model, dealt out to the ranks in rounds. It keeps each run's series. */
#pragma once
#include "api/ensemble.h"
#include "engine/batches.h"
#include "workloads/agents/agents.h"
#include "workloads/agents/sweep.h"

/* The memory for runs that share a launch, each of which has a part of every block. */
typedef struct {
    int64_t room;             /* for so many runs; 0 if they go alone */
    int64_t capacity, cells;  /* of each */
    size_t bytes, head_bytes; /* of each one's part of `memory` and of `heads`, which start as zeros */
    char *memory, *heads;
    SharedRun *runs, *host_runs;
    SharedRuns work;
    FieldSet start;
    int64_t next_id;
} Sharing;

typedef struct {
    Agents base; /* as the first run */
    const Parameter *parameters;
    Plan *plan;
    Sweep sweep;
    int64_t runs, rows, most_agents;
    int width;     /* of a row: the step, and then the series */
    double effort; /* of a run */

    Team *team, alone;
    Comm own_comm;
    Agents *one;       /* the run in hand */
    int64_t rehearsed; /* the row of the sweep for which the next is known, or −1 */
    double move_limit;
    Sharing sharing;
    Batches batches;
    int64_t batch_size, *work, *shared; /* the last two have an item for each run of a batch */
    double *series, work_done;          /* [batch_size, rows, width] */

    OutputArray columns[MODEL_LIST_LIMIT + 2]; /* the first is the step */
    double *last_row;                          /* for runs.csv */
} Ensemble;

/* ensemble.c. Turns the workload into an ensemble, if the job asks for one. */
LOCAL void ensemble_describe(Ensemble *self, const Job *job, Workload *workload);

/* ensemble_output.c: hooks. */
COLLECTIVE Status ensemble_begin(void *state, Output *output, Rounds *rounds);
COLLECTIVE Status ensemble_save(void *state, Output *output);
LOCAL Status ensemble_store(void *state, int64_t round);
LOCAL Status ensemble_view(void *state, Csv *table, Picture *picture);

/* sharing.c. The first says how many runs there is room for in one launch, or 0 if they must go alone. */
LOCAL int64_t sharing_plan(Ensemble *self, int64_t wanted);
LOCAL Status sharing_allocate(Ensemble *self);
COLLECTIVE Status sharing_load(Ensemble *self);
/* Makes the run in hand the launch's k-th. */
LOCAL void sharing_add(Ensemble *self, int64_t k);
/* Takes so many, and puts the series and the work of the k-th at place shared[k] of the batch. */
LOCAL Status sharing_run(Ensemble *self, int64_t count);
