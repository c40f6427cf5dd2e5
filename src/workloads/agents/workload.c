/* The agents workload, which is one run of a model, an ensemble of them, or a raw kernel. */
#include "engine/trial.h"
#include "workloads/agents/ensemble.h"
#include "workloads/agents/raw.h"

/* A model's own come from `describe`. */
static const Field usual_arrays[] = {
    {FIELD("position", ANY_SHAPE), .role = ROLE_STATE,
     .help = "[n,DIM]. With it, or any other of their arrays, agents are read, and INIT fills in the rest."},
    {FIELD("id", 1), .element = ELEMENT_I64,
     .help =
         "Default: 0 to n-1. A model adds an array for each field, table and grid, and its own parameters."},
    {EDGES_FIELD},
    {SWEEP_FIELD},
    {0},
};

static Status describe(void *state, Job *job, Device *device, Workload *workload) {
    Agents *self = state;
    AgentsConfig *config = &self->config;
    if (config->kernel || config->cpu_kernel || config->kernel_source || config->cpu_kernel_source)
        return raw_describe(state, job, device, workload);
    if (job->only_help && !config->model && !config->source) return OK;
    self->device = device;
    TRY(model_open(&self->model, config, job, device, workload));
    ensemble_describe(state, job, workload);
    return OK;
}

/* A made-up speed for balancing: records copied a second. */
static Status measure(UNUSED const void *self, UNUSED const Plan *plan, Team *alone, double *speed) {
    AgentRecords work = {.layout = {.record_bytes = 16, .members = 2, .member = {{0, 8}, {8, 8}}}};
    double seconds = 0;
    for (work.count = 1 << 16; seconds < 1e-3 && work.count <= 1 << 24; work.count *= 4) {
        char *memory = NULL;
        TRY(DEVICE_ALLOCATE(alone->device, memory, 32 * work.count));
        device_fill(alone->device, memory, 1, 32 * work.count);
        work.records = memory;
        work.columns = (RecordColumns){memory + 16 * work.count, work.count};
        Trial trial = {.alone = alone};
        while (trial_again(&trial)) LAUNCH(alone->device, agents_unpack, &work);
        TRY(trial.status);
        seconds = trial.seconds;
        *speed = (double)work.count / seconds;
        device_release_all(alone->device);
    }
    return OK;
}

const Workload agents_workload = {
    .name = "agents",
    .summary = "Agent models, each one C file that runs on GPUs and CPUs.",
    .rate_unit = "agent-steps/s",
    .file_use = "position=FILE:x,y",
    .example = "workload=agents model=boids count=2000 box=50 steps=200 frame_every=10",
    .parameters = agents_parameters,
    .fields = usual_arrays,
    .size = sizeof(union {
        Agents agents;
        Ensemble ensemble;
        Raw raw;
    }),
    .describe = describe,
    .plan = agents_plan,
    .measure = measure,
    .allocate = state_allocate,
    .load = state_load,
    .prepare = agents_prepare,
    .save = state_save,
    .stepping = &(const Stepping){.advance = agents_advance,
                                  .draw = agent_frames_draw,
                                  .before_write = totals_before_write,
                                  .renew = agents_renew},
};
