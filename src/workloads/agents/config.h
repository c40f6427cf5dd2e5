/* The parameters of agents, and the source files that they name. */
#pragma once
#include "engine/camera.h"
#include "workloads/workload.h"

typedef struct {
    const char *model, *source, *source_name;
    int64_t count, kind_counts[MODEL_KIND_LIMIT], seed, replicates;
    List box, grid;
    const char *boundary, *sweep_names;
    int init, precision;
    bool fast_math;
    Schedule schedule;
    const char *frame_weight, *frame_colour, *frame_grid;
    List frame_range, frame_grid_range;
    double frame_size, frame_smoothing;
    Camera camera;
    int64_t next_id;
    const char *totals; /* as text, which can hold NaN */
    ModelValue params[MODEL_LIST_LIMIT];

    const char *kernel, *cpu_kernel, *kernel_source, *cpu_kernel_source, *entry, *columns;
    int64_t block_size;
} AgentsConfig;

extern const Parameter agents_parameters[];

#define ID_RANGE "[0, 4611686018427387904]"
#define EDGES_FIELD                                                               \
    FIELD("edges", 2), .element = ELEMENT_I64, .range = ID_RANGE, .matrix = true, \
                       .help = "For a model with FOR_LINKED: the ids at the two ends of each link."
#define SWEEP_FIELD            \
    FIELD("sweep", ANY_SHAPE), \
        .unchecked = true,     \
        .help = "Makes an ensemble with a run for each row, whose columns are parameters."

/* Gives the workload a copy of the table, in which the rows that need `mode` (model or kernel) are in use.
 * Those that yield are left out if they are among the names `taken`, as "a|b", or if that is NULL. It ends
 * with `extra` more rows, from `*empty` on. */
LOCAL Status config_copy_table(Pool *pool, const char *mode, const char *taken, int extra, Workload *workload,
                               Parameter **empty);
/* Whether the job has a parameter of that name that does not yield. */
LOCAL bool config_reserves(const char *name);

/* Gives a bit for each periodic axis, and spells `boundary` in the shortest way. */
LOCAL Status config_boundaries(AgentsConfig *config, Pool *pool, int dimensions, int *periodic);

/* Finds the source that the parameter `file` names, or else that `held` holds, and checks that it may run.
 * The name is the file's, or else `held`. Leaves the text NULL if there is neither. */
LOCAL Status config_source(Job *job, const char *file, const char *held, SourceFile *source);
