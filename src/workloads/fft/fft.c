/* The fft workload: transforms, spectra, Poisson's equation and random fields, of any size. */
#include "engine/fourier/partition.h"
#include "engine/staging.h"
#include "engine/trial.h"
#include "workloads/fft/spectra.h"

typedef struct {
    FftConfig config;
    const Array *arrays;
    Problem problem;
    Partition partition;
    Pipeline pipeline;
    Team *team;
    Workspace workspace;
    Staging loader, storer;
    Spectra spectra;
    OutputArray output; /* of any other operation */
    char *arenas[SLOT_LIMIT];
} Fft;

static double effort_of(double items, double points) {
    return items * points * log2(points + 1);
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Comm *comm = given->team->comm;
    Fft *self = state;
    const Problem *problem = &self->problem;
    const Partition *partition = &self->partition;
    self->arrays = arrays;
    TRY(problem_settle(&self->problem, &self->config, job, arrays, plan));
    TRY(partition_plan(&self->partition, problem, array_given(&arrays[FFT_FIELD]), comm,
                       given->team->device));

    const Grid *grid = &problem->grid;
    double grids = (double)(problem->planar * problem->outer * problem->inner),
           real = real_bytes(grid->precision);
    plan->result_bytes =
        grids * (double)problem->made.values * real * (problem_result_is_complex(problem) ? 2 : 1);
    plan->work = grids * (double)grid_points(grid);
    plan->effort = effort_of(grids, (double)grid_points(grid));
    plan->items = partition->units;
    plan->item_name = partition->units > 1 ? "parts" : "part";
    if (partition->cut) {
        Pencils pencils = partition_part(partition, comm->size, 0, NULL).pencils;
        plan->items = pencils.grid.length[0] * (pencils.columns > 1 ? grid->length[1] : 1);
        plan->item_name = pencils.columns == 1 && grid->length[1] > 1 ? "planes" : "rows";
        /* The transforms hide part of each transposition, and more ranks also read and write faster. */
        plan->exchange_bytes = real * plan->work / comm->size / 2;
    }
    return problem->shells ? spectra_plan(&self->spectra, problem, job, plan) : OK;
}

static Status measure(const void *state, UNUSED const Plan *plan, Team *alone, double *speed) {
    enum { LENGTH = 1024 };
    Precision precision = ((const Fft *)state)->problem.grid.precision;
    int64_t count = (int64_t)device_scale(alone->device, 256, 8192);
    Fourier *fourier = NULL;
    TRY(POOL_ALLOCATE(&alone->pool, fourier, 1));
    fourier->team = alone;
    size_t bytes = count * LENGTH * 2 * real_bytes(precision);
    char *values = NULL;
    TRY(DEVICE_ALLOCATE(alone->device, values, bytes));
    device_fill(alone->device, values, 0, bytes);
    FftShape shape = {
        .precision = precision, .kind = FFT_FORWARD, .rank = 1, .length = {LENGTH}, .count = count};
    Trial trial = {.alone = alone};
    while (trial_again(&trial)) TRY(fourier_run(fourier, shape, values, values));
    *speed = effort_of((double)count, LENGTH) / trial.seconds;
    return trial.status;
}

static Status allocate(void *state, Team *team) {
    Fft *self = state;
    Precision precision = self->problem.grid.precision;
    const Part *largest = &self->pipeline.largest;
    self->team = team;
    TRY(pipeline_plan(&self->pipeline, &self->partition, team));
    TRY(operation_allocate(&self->workspace, largest, team));
    for (int slot = 0; slot < self->pipeline.slots; ++slot)
        TRY(DEVICE_ALLOCATE(team->device, self->arenas[slot], (int64_t)arena_bytes(self->workspace.arena)));
    TRY(fourier_reserve(&self->workspace.fourier, pipeline_work_bytes(&self->pipeline, team->device)));
    TRY(staging_create(&self->loader, team, precision,
                       pencils_parts(&largest->pencils, part_first_layout(largest))));
    return staging_create(&self->storer, team, precision,
                          pencils_parts(&largest->pencils, part_last_layout(largest)));
}

static Status compute(void *state, int64_t round) {
    Fft *self = state;
    Part part = pipeline_part(&self->pipeline, round);
    if (part_grids(&part))
        TRY(operation_run(&self->workspace, &part, self->arenas[round % self->pipeline.slots]));
    return team_wait(self->team);
}

/* A CPU has no first-use cost but mapping its pages, and a warm-up would double its work. */
static Status prepare(void *state) {
    Fft *self = state;
    Device *device = self->team->device;
    for (int slot = 0; slot < self->pipeline.slots; ++slot)
        device_fill(device, self->arenas[slot], 0, (size_t)arena_bytes(self->workspace.arena));
    TRY(operation_prepare(&self->workspace, &self->problem));
    int warm_up = device_is_gpu(device);
    if (pencils_are_shared(&self->pipeline.largest.pencils))
        TRY(comm_reduce(self->team->comm, &warm_up, 1, MPI_INT, MPI_MIN));
    return warm_up ? compute(self, 0) : team_wait(self->team);
}

static Status begin(void *state, Output *output, Rounds *rounds) {
    Fft *self = state;
    const Problem *problem = &self->problem;
    *rounds = (Rounds){self->pipeline.units.rounds, self->pipeline.slots > 1};
    if (self->config.select) { /* at the root, it would select again from a saved input */
        TRY(output_group(output, "run"));
        TRY(output_text(output, "run", "select", self->config.select));
    }
    if (problem->shells) return spectra_begin(&self->spectra, output);
    int result = problem->operation == POISSON        ? FFT_POTENTIAL
                 : problem->operation == RANDOM_FIELD ? FFT_FIELD
                                                      : FFT_TRANSFORM;
    return output_flat(output, fft_arrays[result].name, element_of(problem->grid.precision),
                       problem_result_is_complex(problem), problem->result_rank, problem->result_shape,
                       &self->output);
}

/* Between a field or the result, and the device. */
typedef struct {
    const Fft *self;
    const Staging *staging;
    char *values;
    const Array *field;
    int64_t offset; /* in the field */
} Transfer;

static char *transfer_at(const Transfer *transfer, int64_t place) {
    return transfer->values + place * transfer->staging->parts * real_bytes(transfer->staging->precision);
}

static Status load_runs(void *context, Runs runs, int64_t place) {
    const Transfer *transfer = context;
    const Fft *self = transfer->self;
    runs.first += transfer->offset;
    if (array_given(transfer->field))
        return staging_load(transfer->staging, transfer->field, runs, transfer_at(transfer, place));
    FftNoise noise = {.precision = transfer->staging->precision,
                      .values = transfer_at(transfer, place),
                      .parts = transfer->staging->parts,
                      .real = self->problem.grid.real && self->problem.operation != REAL_INVERSE,
                      .seed = (uint64_t)self->config.seed,
                      .runs = runs};
    LAUNCH(self->team->device, fft_noise, &noise);
    return team_wait(self->team);
}

/* Neither noise nor a line that is cut is ever loaded beside other work, so they may use the stream. */
static Status load(void *state, int64_t round) {
    Fft *self = state;
    const Problem *problem = &self->problem;
    Part part = pipeline_part(&self->pipeline, round);
    for (int k = 0; problem->operation != RANDOM_FIELD && k < problem->planar; ++k) {
        Transfer transfer = {
            .self = self,
            .staging = &self->loader,
            .values = operation_field(&self->workspace, &part, self->arenas[round % self->pipeline.slots], k),
            .field = &self->arrays[k && problem->operation == CROSS_SPECTRUM ? FFT_SECOND_FIELD : FFT_FIELD],
            .offset = k * problem->field_step};
        if (part_is_folded(&part) && problem->operation == REAL_INVERSE) {
            device_fill(self->team->device, transfer.values, 0,
                        part_grids(&part) * pencils_bytes(&part.pencils, IN_COLUMNS));
            TRY(team_wait(self->team));
        }
        TRY(part_field_runs(&part, load_runs, &transfer));
    }
    return OK;
}

static Status store_runs(void *context, Runs runs, int64_t place) {
    const Transfer *transfer = context;
    return staging_store(transfer->staging, &transfer->self->output, runs, transfer_at(transfer, place), 1);
}

static Status store(void *state, int64_t round) {
    Fft *self = state;
    Part part = pipeline_part(&self->pipeline, round);
    char *arena = self->arenas[round % self->pipeline.slots];
    if (!part_grids(&part)) return OK;
    Transfer transfer = {
        .self = self, .staging = &self->storer, .values = operation_result(&self->workspace, &part, arena)};
    if (!self->problem.shells) return part_result_runs(&part, store_runs, &transfer);
    Sums sums;
    TRY(operation_fetch_sums(&self->workspace, &part, arena, &sums));
    return spectra_store(&self->spectra, &part, &sums, self->workspace.own_shells);
}

/* Blocks depend on the ranks and the budget, so it counts items. */
static Status remember(void *state, Output *checkpoint, int64_t rounds) {
    const Fft *self = state;
    const Partition *partition = &self->partition;
    int64_t units = batches_end(&self->pipeline.units, rounds);
    return output_integer(checkpoint, "/", "_done",
                          units / partition->blocks * self->problem.inner +
                              units % partition->blocks * partition->block);
}

static Status recall(void *state, Job *checkpoint, Plan *plan) {
    Fft *self = state;
    int64_t done = 0, inner = self->problem.inner;
    TRY(plan_recall(plan, checkpoint, self->problem.outer * inner, &done));
    batches_skip(&self->pipeline.units,
                 done / inner * self->partition.blocks + done % inner / self->partition.block);
    return OK;
}

static Status view(void *state, Csv *table, UNUSED Picture *picture) {
    return spectra_view(&((Fft *)state)->spectra, table);
}

const Workload fft_workload = {
    .name = "fft",
    .summary = "Fourier transforms, spectra, Poisson's equation and random fields.",
    .rate_unit = "points/s",
    .file_use = "field=FILE, or field=FILE:COLUMN",
    .example = "workload=fft field=run.h5:/density operation=spectrum box=100",
    .parameters = fft_parameters,
    .fields = fft_arrays,
    .size = sizeof(Fft),
    .plan = plan_job,
    .measure = measure,
    .allocate = allocate,
    .prepare = prepare,
    .streaming = &(const Streaming){.begin = begin,
                                    .load = load,
                                    .compute = compute,
                                    .store = store,
                                    .remember = remember,
                                    .recall = recall,
                                    .view = view},
};
