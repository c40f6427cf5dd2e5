/* Small runs of an ensemble that share one launch. A GPU's block, or a CPU's thread, takes each from its
 * start to its end. A run that meets a fault or runs out of room is left unfinished, and the host takes it
 * alone. */
#pragma once
#include "api/agents.h"

/* A CPU's launch counts so many items for each run, as a thread takes no fewer. */
enum { SHARED_RUN_ITEMS = 512 };

/* The call has the run's settings and buffers. */
typedef struct {
    ModelCall call;
    int32_t *cell, *arrival, *cell_count, *cell_start, *table;
    int64_t *ids;
    void *packed;
    uint32_t *marks;
    double *bins;
} SharedRun;

typedef struct {
    int64_t count;
    const SharedRun *runs;
    RecordLayout layout;
    RecordColumns start; /* the agents that were read */
    bool creates;        /* INIT runs */
    int64_t steps, series_every, rows;
    double *series; /* [count, rows, 2 + totals]: the step, the population and the totals */
    int64_t *work;  /* [count]: each one's agent-steps, or −1 if it is unfinished */
} SharedRuns;
