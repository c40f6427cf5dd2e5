/* Raw kernels: a user's own CUDA or C function steps plain columns. */
#pragma once
#include "device/code.h"
#include "workloads/agents/config.h"

typedef struct {
    AgentsConfig config;
    Device *device;
    SourceFile gpu_source, cpu_source;
    Field *fields;
    const Array *arrays;
    FieldSet set;
    CodeColumns work;
} Raw;

/* Turns the workload into one that runs the job's raw kernel. */
LOCAL Status raw_describe(Raw *self, Job *job, Device *device, Workload *workload);

enum { RAW_COLUMN_LIMIT = 500 }; /* a GPU kernel's arguments stop at 4 KiB */

/* Compiles a raw kernel for the device, and finds its entry. The pool unloads the code. */
LOCAL Status raw_build(Pool *pool, const Device *device, const SourceFile *file, const char *entry,
                       Precision precision, bool fast_math, Code *code, void **function);
