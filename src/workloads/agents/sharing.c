/* The host's side of api/ensemble.h. */
#include "math/cells.h"
#include "math/totals.h"
#include "workloads/agents/ensemble.h"

/* A population may grow so many times before its run has to go alone. */
enum { GROWTH = 8, MEMORY_LIMIT = INT32_MAX };

static void *take(char *memory, size_t *used, int64_t count, size_t bytes) {
    size_t first = *used;
    *used += (count * bytes + 255) / 256 * 256;
    return memory ? memory + first : NULL;
}

/* Gives a run its buffers from these two blocks. With none, it only finds their sizes. */
static void lay_out(Sharing *self, const Agents *base, char *memory, char *head, SharedRun *run) {
    const AgentModel *model = &base->model;
    ModelCall *call = &run->call;
    int64_t rows = self->capacity, sorted = self->cells ? rows : 0, events = model->info.dynamic ? rows : 0;
    size_t used = 0, head_used = 0;
    call->counts = take(head, &head_used, counts_words(model->info.slots), sizeof(int64_t));
    call->faults = take(head, &head_used, 1, sizeof *call->faults);
    call->bins = run->bins =
        take(head, &head_used, model->info.slots.all - model->info.slots.maxima, sizeof *run->bins);
    call->from = (RecordColumns){take(memory, &used, rows, model->layout.record_bytes), rows};
    call->to = (RecordColumns){take(memory, &used, rows, model->layout.record_bytes), rows};
    call->births = take(memory, &used, call->birth_capacity = events / 4, sizeof *call->births);
    call->claims = take(memory, &used, call->claim_capacity = 2 * events, sizeof *call->claims);
    run->table = take(memory, &used, 4 * events + 1, sizeof *run->table);
    run->cell = take(memory, &used, sorted, sizeof *run->cell);
    run->arrival = take(memory, &used, sorted, sizeof *run->arrival);
    run->ids = take(memory, &used, sorted, sizeof *run->ids);
    run->cell_count = take(memory, &used, self->cells, sizeof *run->cell_count);
    run->cell_start = take(memory, &used, self->cells, sizeof *run->cell_start);
    if (device_runs_cuda(base->device)) {
        call->marks = run->marks = take(memory, &used, sorted ? sorted + 32 : 0, sizeof *run->marks);
        call->packed = run->packed =
            take(memory, &used, sorted,
                 (size_t)packed_width(model->info.dimensions) * real_bytes(model->layout.precision));
    }
    self->bytes = used;
    self->head_bytes = head_used;
}

/* A block takes about as long for 400 agents as a step of its own takes to launch. Saved totals are for the
 * host to judge. */
int64_t sharing_plan(Ensemble *self, int64_t wanted) {
    const Agents *base = &self->base;
    const AgentModel *model = &base->model;
    Sharing *sharing = &self->sharing;
    Device *device = self->team->device;
    int64_t agents = self->most_agents, most = device_is_gpu(device) ? smaller(400 * wanted, 32768) : 8192;
    if (!model->ensemble || base->config.totals || agents > most) return 0;
    sharing->capacity = 64 * divide_up(model->info.dynamic ? GROWTH * larger(agents, 128) : agents + 32, 64);
    for (int k = 0; model->info.dimensions && k < model_count(model, MODEL_PHASES); ++k)
        if (!model_item(model, MODEL_PHASES, k)->in_place)
            sharing->cells = (int64_t)most_cells(sharing->capacity) + 1;
    lay_out(sharing, base, NULL, NULL, &(SharedRun){0});
    double each = (double)(sharing->bytes + sharing->head_bytes + sizeof(SharedRun)) +
                  8.0 * (double)self->rows * self->width,
           room = fmin(device_spare_bytes(device) / 2, device_scale(device, 1 << 24, MEMORY_LIMIT));
    return sharing->room = smaller(wanted, (int64_t)(room / each));
}

Status sharing_allocate(Ensemble *self) {
    Agents *base = &self->base;
    Sharing *sharing = &self->sharing;
    Team *team = &self->alone;
    int64_t room = sharing->room;
    const Schedule *schedule = &base->config.schedule;
    sharing->work = (SharedRuns){.layout = base->model.layout,
                                 .creates = base->creates,
                                 .steps = schedule->steps,
                                 .series_every = schedule->series_every,
                                 .rows = self->rows};
    sharing->start = (FieldSet){.fields = base->model.arrays,
                                .field_count = base->model.state_arrays,
                                .placement = ROWS_BY_ID,
                                .layout = &base->model.layout,
                                .id = base->model.id_array};
    if (base->reads) TRY(fields_allocate(&sharing->start, team, base->count));
    TRY(state_allocate_tables(base, team));
    TRY(POOL_ALLOCATE(&self->team->pool, sharing->host_runs, room));
    TRY(DEVICE_ALLOCATE(team->device, sharing->memory, room * sharing->bytes));
    TRY(DEVICE_ALLOCATE(team->device, sharing->heads, room * sharing->head_bytes));
    TRY(DEVICE_ALLOCATE(team->device, sharing->runs, room));
    TRY(DEVICE_ALLOCATE(team->device, sharing->work.work, room));
    return DEVICE_ALLOCATE(team->device, sharing->work.series, room * self->rows * self->width);
}

Status sharing_load(Ensemble *self) {
    Agents *one = memcpy(self->one, &self->base, sizeof *one);
    TRY(state_load_tables(&self->base, &self->alone));
    if (one->reads) TRY(state_load_agents(one, &self->sharing.start));
    self->sharing.next_id = one->config.next_id;
    return OK;
}

void sharing_add(Ensemble *self, int64_t k) {
    Sharing *sharing = &self->sharing;
    const Agents *one = self->one;
    SharedRun *run = &sharing->host_runs[k];
    ModelCall *call = &run->call;
    *run = (SharedRun){.call = one->world.call};
    call->tables = self->base.world.call.tables;
    call->count = call->population = one->count;
    call->next_id = one->reads ? sharing->next_id : one->count;
    call->limit = call->move_limit = self->move_limit;
    lay_out(sharing, one, sharing->memory + k * sharing->bytes, sharing->heads + k * sharing->head_bytes,
            run);
}

Status sharing_run(Ensemble *self, int64_t count) {
    Sharing *sharing = &self->sharing;
    SharedRuns *work = &sharing->work;
    Team *team = self->team;
    work->count = count;
    work->runs = sharing->runs;
    work->start = sharing->start.now;
    TRY(TEAM_UPLOAD(team, sharing->runs, sharing->host_runs, count));
    device_fill(team->device, sharing->heads, 0, count * sharing->head_bytes);
    LAUNCH(team->device, code_launch,
           (&(CodeLaunch){.function = self->base.model.ensemble,
                          .argument = work,
                          .items = count * SHARED_RUN_ITEMS,
                          .blocks = count,
                          .block_size = MODEL_BLOCK}));
    int64_t numbers = self->rows * self->width;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && self->shared[end] - self->shared[first] == end - first) ++end;
        TRY(team_copy(team, self->work + self->shared[first], work->work + first,
                      (end - first) * sizeof *work->work));
        TRY(team_copy(team, self->series + self->shared[first] * numbers, work->series + first * numbers,
                      (end - first) * numbers * sizeof *work->series));
    }
    return OK;
}
