/* The parameters of agents, and the source files that they name. */
#pragma once
#include "engine/camera.h"
#include "workloads/workload.h"

enum { PERIODIC, OPEN };

typedef struct {
    const char *model, *source, *source_name;
    int64_t count, seed;
    List box;
    int boundary, precision;
    bool fast_math;
    Schedule schedule;
    const char *frame_weight;
    Camera camera;
    int64_t next_id;
    const char *totals; /* as text, which can hold NaN */
    ModelValue params[MODEL_LIST_LIMIT];

    const char *kernel, *cpu_kernel, *kernel_source, *cpu_kernel_source, *entry, *columns;
    int64_t block_size;
} AgentsConfig;

extern const Parameter agents_parameters[];

/* Gives the workload a copy of the table, in which the rows that need `mode` (model or kernel) are in use. It
 * ends with `extra` more rows, from `*empty` on. */
LOCAL Status config_copy_table(Pool *pool, const char *mode, int extra, Workload *workload,
                               Parameter **empty);

/* Finds the source that the parameter `file` names, or else that `held` holds, and checks that it may run.
 * The name is the file's, or else `held`. Leaves the text NULL if there is neither. */
LOCAL Status config_source(Job *job, const char *file, const char *held, SourceFile *source);
