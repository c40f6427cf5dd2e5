/* Raw kernels: a user's own CUDA or C function steps plain columns. */
#pragma once
#include "device/code.h"
#include "workloads/agents/config.h"

typedef struct {
    AgentsConfig config;
    Device *device;
    SourceFile gpu_source, cpu_source;
    const ArraySpec *specs;
    const Array *arrays;
    const Plan *plan;
    Team *team;
    CodeColumns work;
} Raw;

/* Turns the workload into one that runs the job's raw kernel. */
Status raw_describe(Raw *self, Job *job, Device *device, Workload *workload);
