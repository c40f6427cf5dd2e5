/* The fft workload: transforms, power spectra and Poisson's equation, of fields of any size. */
#include "math/fft.h"
#include "engine/fourier/operation.h"
#include "engine/fourier/partition.h"
#include "engine/staging.h"
#include "engine/trial.h"
#include "io/arrays/sequence.h"
#include "workloads/fft/config.h"

enum { CSV_CELL_LIMIT = 1 << 22, CSV_COLUMN_LIMIT = 16000 };

typedef struct {
    FftConfig config;
    const Array *field;
    Problem problem;
    Partition partition;
    Pipeline pipeline;
    Team *team;
    Workspace workspace;
    Staging loader, storer;
    OutputArray output, modes; /* the second is of a spectrum */
    char *arenas[SLOT_LIMIT];
    const void *results[SLOT_LIMIT];
    int64_t *table_modes;
    double *table_power; /* [items, shells] */
} Fft;

static double effort_of(double items, double points) {
    return items * points * log2(points + 1);
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Comm *comm = given->team->comm;
    Fft *self = state;
    const Problem *problem = &self->problem;
    const Partition *partition = &self->partition;
    self->field = &arrays[FFT_FIELD];
    TRY(problem_settle(&self->problem, &self->config, job, self->field, plan));
    int64_t columns = problem_items(problem) + 2;
    if (problem->operation == SPECTRUM && columns <= CSV_COLUMN_LIMIT &&
        columns * problem->shells <= CSV_CELL_LIMIT)
        plan->views = "spectrum.csv";
    else if (problem->operation == SPECTRUM)
        TRY(job_warn(job,
                     "there will be no spectrum.csv, which takes up to %d columns and 2^22 cells; "
                     "result.h5 has it all",
                     CSV_COLUMN_LIMIT));
    TRY(partition_plan(&self->partition, problem, array_given(self->field), comm, given->team->device));

    double items = (double)problem_items(problem), real = real_bytes(problem->precision);
    plan->result_bytes = items * (double)problem->made *
                         (problem->operation == SPECTRUM       ? sizeof(double)
                          : problem_result_is_complex(problem) ? 2 * real
                                                               : real);
    plan->work = items * (double)problem->points;
    plan->effort = effort_of(items, (double)problem->points);
    plan->items = partition->units;
    plan->item_name = partition->units > 1 ? "parts" : "part";
    if (partition->cut != CUT_NONE) {
        plan->items = part_of_one_item(problem, partition->cut, partition->fold).height;
        plan->item_name = problem->rank > 2 ? "planes" : "rows";
        /* The transforms hide part of each transposition, and more ranks also read and write faster. */
        plan->exchange_bytes = real * plan->work / comm->size / 2;
    }
    return OK;
}

static Status measure(const void *state, UNUSED const Plan *plan, Team *alone, double *speed) {
    enum { LENGTH = 1024 };
    Precision precision = ((const Fft *)state)->problem.precision;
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
    Precision precision = self->problem.precision;
    const Part *largest = &self->pipeline.largest;
    self->team = team;
    TRY(pipeline_plan(&self->pipeline, &self->partition, team));
    TRY(operation_allocate(&self->workspace, largest, team));
    for (int slot = 0; slot < self->pipeline.slots; ++slot)
        TRY(DEVICE_ALLOCATE(team->device, self->arenas[slot], (int64_t)arena_bytes(self->workspace.arena)));
    TRY(fourier_reserve(&self->workspace.fourier, pipeline_work_bytes(&self->pipeline, team->device)));
    TRY(staging_create(&self->loader, team, precision, part_input(largest).parts));
    return staging_create(&self->storer, team, precision, part_output(largest).parts);
}

static Status compute(void *state, int64_t round) {
    Fft *self = state;
    Part part = pipeline_part(&self->pipeline, round);
    int64_t slot = round % self->pipeline.slots;
    if (part_items(&part))
        TRY(operation_run(&self->workspace, &part, self->arenas[slot], &self->results[slot]));
    return team_wait(self->team);
}

/* A CPU has no first-use cost but mapping its pages, and a warm-up would double its work. */
static Status prepare(void *state) {
    Fft *self = state;
    Device *device = self->team->device;
    for (int slot = 0; slot < self->pipeline.slots; ++slot)
        device_fill(device, self->arenas[slot], 0, (size_t)arena_bytes(self->workspace.arena));
    int warm_up = device_is_gpu(device);
    if (self->pipeline.largest.cut != CUT_NONE)
        TRY(comm_reduce(self->team->comm, &warm_up, 1, MPI_INT, MPI_MIN));
    return warm_up ? compute(self, 0) : team_wait(self->team);
}

static Status begin(void *state, Output *output, Rounds *rounds) {
    Fft *self = state;
    const Problem *problem = &self->problem;
    *rounds = (Rounds){self->pipeline.units.rounds, self->pipeline.slots > 1};
    if (problem->operation != SPECTRUM)
        return output_flat(output,
                           fft_arrays[problem->operation == POISSON ? FFT_POTENTIAL : FFT_TRANSFORM].name,
                           element_of(problem->precision), problem_result_is_complex(problem),
                           problem->result_rank, problem->result_shape, &self->output);
    Sequence multiples = {0, problem->shell_width};
    Array k = array_of_sequence(&(Field){FIELD(fft_arrays[FFT_K].name, 1)}, problem->shells, &multiples);
    TRY(output_copy(output, k.spec->name, &k));
    TRY(output_array(output, fft_arrays[FFT_MODES].name, ELEMENT_I64, problem->shells, 1, &self->modes));
    return output_flat(output, fft_arrays[FFT_POWER].name, ELEMENT_F64, false, problem->result_rank,
                       problem->result_shape, &self->output);
}

/* Neither noise nor a line is ever loaded beside other work, so they may use the stream. */
static Status load(void *state, int64_t round) {
    Fft *self = state;
    const Problem *problem = &self->problem;
    Part part = pipeline_part(&self->pipeline, round);
    char *arena = self->arenas[round % self->pipeline.slots];
    Extent extent = part_input(&part);
    int64_t limit = problem->given;
    if (part_inverts_half_line(&part)) {
        limit = smaller(limit, problem->points / 2 + 1);
        device_fill(self->team->device, arena, 0, (size_t)self->workspace.arena.slab);
        TRY(team_wait(self->team));
    }
    Runs runs = part_runs(&part, extent.values, limit, problem->given);
    if (array_given(self->field)) return staging_load(&self->loader, self->field, runs, arena);
    FftNoise noise = {.precision = problem->precision,
                      .values = arena,
                      .parts = extent.parts,
                      .real = problem->operation == REAL_FORWARD,
                      .seed = (uint64_t)self->config.seed,
                      .runs = runs};
    LAUNCH(self->team->device, fft_noise, &noise);
    return team_wait(self->team);
}

static Status store_spectrum(const Fft *self, const Part *part, const double *device_sums) {
    const Problem *problem = &self->problem;
    Slice own = self->workspace.own_shells;
    int64_t items = part_items(part), first = part->outer.first * problem->inner + part->inner.first,
            shells = own.count;
    double *power = self->workspace.shell_sums, *counts = power + items * shells,
           points = (double)problem->points;
    if (part->cut == CUT_NONE)
        TRY(device_copy_aside(self->team->device, power, device_sums, (items + 1) * shells * sizeof *power));
    for (int64_t item = 0; item < items; ++item, power += shells) {
        for (int64_t shell = 0; shell < shells; ++shell) {
            power[shell] = power[shell] / points / points / fmax(counts[shell], 1) * problem->volume;
            if (!isfinite(power[shell]))
                return FAIL(FAILED, "the spectrum overflows; %s",
                            problem->precision == F32 ? "use precision=f64" : "choose other units");
        }
        if (part->cut != CUT_NONE)
            TRY(output_rows(&self->output, (Slice){(first + item) * problem->shells + own.first, shells},
                            power));
    }
    if (part->cut == CUT_NONE)
        TRY(output_rows(&self->output, (Slice){first * shells, items * shells}, self->workspace.shell_sums));
    if (first != 0) return OK;
    for (int64_t shell = 0; shell < shells; ++shell) { /* to integers, in place */
        int64_t count = (int64_t)counts[shell];
        memcpy(counts + shell, &count, sizeof count);
    }
    return output_rows(&self->modes, own, counts);
}

static Status store(void *state, int64_t round) {
    Fft *self = state;
    const Problem *problem = &self->problem;
    Part part = pipeline_part(&self->pipeline, round);
    const void *result = self->results[round % self->pipeline.slots];
    if (!part_items(&part)) return OK;
    if (problem->operation == SPECTRUM) return store_spectrum(self, &part, result);
    Runs runs = part_runs(&part, part_output(&part).values, problem->made, problem->made);
    return staging_store(&self->storer, &self->output, runs, result,
                         problem->factor * (part_inverts_half_line(&part) ? 2 : 1));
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
    TRY(plan_recall(plan, checkpoint, problem_items(&self->problem), &done));
    batches_skip(&self->pipeline.units,
                 done / inner * self->partition.blocks + done % inner / self->partition.block);
    return OK;
}

static Label column_name(const void *context, int column) {
    if (column < 2) return label_print("%s", column ? "modes" : "k");
    return ((const Fft *)context)->problem.result_rank > 1 ? label_print("power_%d", column - 2)
                                                           : label_print("power");
}

static double cell(const void *context, int64_t shell, int column) {
    const Fft *self = context;
    if (column < 2)
        return column ? (double)self->table_modes[shell] : (double)shell * self->problem.shell_width;
    return self->table_power[(column - 2) * self->problem.shells + shell];
}

static Status view(void *state, Csv *table, UNUSED Picture *picture) {
    Fft *self = state;
    int64_t shells = self->problem.shells, items = problem_items(&self->problem);
    TRY(POOL_ALLOCATE(&self->output.output->pool, self->table_modes, shells));
    TRY(POOL_ALLOCATE(&self->output.output->pool, self->table_power, items * shells));
    *table =
        (Csv){.rows = shells, .columns = (int)items + 2, .name = column_name, .cell = cell, .context = self};
    TRY(output_read_rows(&self->modes, (Slice){0, shells}, self->table_modes));
    return output_read_rows(&self->output, (Slice){0, items * shells}, self->table_power);
}

const Workload fft_workload = {
    .name = "fft",
    .summary = "Fourier transforms, power spectra and Poisson's equation.",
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
