/* The way of agents and tables from the input, and to an output. */
#include "engine/survey.h"
#include "io/arrays/sequence.h"
#include "io/pictures/xdmf.h"
#include "workloads/agents/agents.h"
#include <inttypes.h>

static Status count_agents(Agents *self, Job *job) {
    static const Sequence numbers = {0, 1};
    const AgentModel *model = &self->model;
    Array *arrays = self->arrays, *longest = NULL;
    for (int k = model->state_arrays; model->arrays[k].name; ++k)
        if (!array_given(&arrays[k])) return resolve_missing(job, &model->arrays[k], "");
    for (int k = 0; k < model->state_arrays; ++k)
        if (array_given(&arrays[k]) && (!longest || (longest->rows == 1 && longest->spec->one_for_all)))
            longest = &arrays[k];
    self->count = longest ? longest->rows : self->config.count;
    if (longest && self->config.count != NO_INTEGER)
        return FAIL(BAD_INPUT, "count and %s both give the agents; keep one", longest->origin);
    if (!longest && self->count == NO_INTEGER)
        return FAIL(BAD_INPUT, "the job has no agents; give count, or datasets such as %s",
                    model->arrays[0].name);
    if (!longest) return OK;
    if (model->info.dimensions && !array_given(&arrays[0]))
        return resolve_missing(job, &model->arrays[0], "");
    for (int k = 0; k < model->state_arrays; ++k) TRY(array_match(&arrays[k], longest));
    for (int k = model->id_array + 1; k < model->state_arrays; ++k)
        if (!array_given(&arrays[k]))
            TRY(job_remark(job, "The field %s is not given, and starts at 0.", model->arrays[k].name));
    if (!array_given(&arrays[model->id_array]))
        arrays[model->id_array] = array_of_sequence(&model->arrays[model->id_array], self->count, &numbers);
    return OK;
}

/* Wrapping only shifts agents that are centred on 0, but it would pile up those in other units. */
Status state_plan(Agents *self, Job *job, Team *team) {
    TRY(count_agents(self, job));
    const Array *position = &self->arrays[0];
    const double *box = self->world.call.box;
    int dimensions = self->model.info.dimensions, outside = -1;
    if (!dimensions || !self->world.call.periodic || !array_given(position)) return OK;
    if (job->ours && !job_has_argument(job, "box") && !job_has_argument(job, "position") &&
        !job_has_argument(job, "boundary"))
        return OK;
    Box ends;
    TRY(array_box(team, position, &ends));
    for (int d = 0; d < dimensions; ++d) {
        if (outside < 0 && (ends.low[d] < 0 || ends.high[d] > box[d])) outside = d;
        if (ends.high[d] - ends.low[d] > 2 * box[d])
            return FAIL(BAD_INPUT,
                        "%s runs from %g to %g on axis %d, over twice the periodic box of %g; give a larger "
                        "box or boundary=open, or wrap the positions first",
                        position->origin, ends.low[d], ends.high[d], d, box[d]);
    }
    if (outside < 0) return OK;
    return job_warn(job,
                    "%s runs from %g to %g on axis %d, outside the box, which starts at 0; positions wrap "
                    "unless boundary=open",
                    position->origin, ends.low[outside], ends.high[outside], outside);
}

Status state_allocate(void *state, Team *team) {
    Agents *self = state;
    const Array *arrays = self->arrays + self->model.state_arrays;
    TRY(world_allocate(&self->world, team, self->count, agents_are_made(self)));
    for (int k = 0; k < model_count(&self->model, MODEL_TABLES); ++k) {
        TRY(DEVICE_ALLOCATE(team->device, self->tables[k].values, arrays[k].rows * arrays[k].columns));
        for (int axis = 0; axis < ARRAY_RANK_LIMIT; ++axis)
            self->tables[k].shape[axis] = axis < arrays[k].rank ? arrays[k].shape[axis] : 1;
    }
    TRY(DEVICE_ALLOCATE(team->device, self->world.call.tables, model_count(&self->model, MODEL_TABLES)));
    if (!self->config.schedule.frame_every) return OK;
    TRY(image_allocate(&self->image, team, 0));
    return agent_frames_reserve(self);
}

/* For a rank that is alone. They are not `sound` if one repeats. */
static Status check_ids_on_card(const FieldSet *agents, int64_t *next_id, bool *sound) {
    SCOPED_DEVICE scratch = device_unplanned(agents->team->device);
    CurveList sorted;
    Findings found;
    int64_t last = 0;
    TRY(fields_sort_ids(agents, &scratch, &sorted));
    RowsConvert work = {.count = agents->rows.count - 1,
                        .columns = 1,
                        .from = view_of(sorted.keys, ELEMENT_I64, 1),
                        .to = view_of(sorted.keys + 1, ELEMENT_I64, 1),
                        .compares = true};
    TRY(convert_run(agents->team, work, &found));
    TRY(team_copy(agents->team, &last, sorted.keys + work.count, sizeof last));
    *next_id = larger(*next_id, last + 1);
    *sound = !found.has[FOUND_UNCHANGED];
    return OK;
}

/* Refuses an id that repeats, and raises `*next_id` above them all. */
static Status check_ids(const FieldSet *agents, const Array *arrays, int64_t *next_id) {
    const char *origin = arrays[agents->id].origin;
    bool on_card = false, sound = false;
    for (int k = 0; k < agents->field_count; ++k)
        on_card |= array_given(&arrays[k]) && array_on_card(&arrays[k], agents->rows).base;
    if (on_card && agents->team->comm->size == 1 && agents->rows.count)
        TRY(check_ids_on_card(agents, next_id, &sound));
    if (sound) return OK;
    SCOPED_POOL pool = {0};
    IdOrder order;
    TRY(fields_order(agents, &pool, &order));
    for (int64_t k = 0; k < order.rows.count; ++k) {
        int64_t id = order.arrived[k].id;
        if (k && id == order.arrived[k - 1].id)
            return FAIL(BAD_INPUT, "%s has %" PRId64 " twice; each agent needs an id of its own", origin, id);
        *next_id = larger(*next_id, id + 1);
    }
    return comm_reduce(agents->team->comm, next_id, 1, MPI_INT64_T, MPI_MAX);
}

typedef struct {
    Team *team;
    const double *values;
} LoadedTable;

static Status read_loaded(const Array *array, Slice rows, void *values) {
    const LoadedTable *table = array->source;
    return team_copy(table->team, values, table->values + rows.first * array->columns,
                     rows.count * array->columns * sizeof *table->values);
}

/* The tables' arrays are left reading the device's copies. */
Status state_load(void *state) {
    Agents *self = state;
    const FieldSet *agents = &self->world.agents;
    int tables = model_count(&self->model, MODEL_TABLES);
    for (int k = 0; k < tables; ++k) {
        Array *array = &self->arrays[agents->field_count + k];
        LoadedTable *loaded = NULL;
        TRY(POOL_ALLOCATE(&agents->team->pool, loaded, 1));
        *loaded = (LoadedTable){.team = agents->team, .values = self->tables[k].values};
        TRY(array_load(agents->team, array, (Slice){0, array->rows}, (double *)loaded->values));
        array->source = loaded;
        array->read = read_loaded;
        array->on_card = NULL;
        array->holds_integers = false;
    }
    TRY(TEAM_UPLOAD(agents->team, self->world.call.tables, self->tables, tables));
    if (agents_are_made(self)) return OK;
    TRY(fields_load(agents, self->arrays));
    return check_ids(agents, self->arrays, &self->config.next_id);
}

/* Adds positions on a line once more, as XDMF_LINE. */
static Status save_line(const FieldSet *agents, Output *output) {
    Element element = field_written_as(agents->fields);
    size_t bytes = element_bytes(element);
    char *positions = NULL, *points = NULL;
    IdOrder order;
    TRY(fields_order(agents, &output->pool, &order));
    TRY(fields_download(agents, 0, &output->pool, &positions));
    TRY(id_order_apply(&order, &output->pool, &positions, bytes));
    TRY(POOL_ALLOCATE(&output->pool, points, 2 * order.rows.count * bytes));
    for (int64_t i = 0; i < order.rows.count; ++i)
        memcpy(points + 2 * i * bytes, positions + i * bytes, bytes);
    OutputArray array;
    TRY(output_array(output, XDMF_LINE, element, order.total, 2, &array));
    return output_rows(&array, order.rows, points);
}

Status state_save(void *state, Output *output) {
    Agents *self = state;
    const AgentModel *model = &self->model;
    TRY(totals_save(self, output));
    TRY(fields_save(&self->world.agents, output));
    if (model->info.dimensions == 1 && !output->outline) TRY(save_line(&self->world.agents, output));
    for (int k = model->state_arrays; model->arrays[k].name; ++k)
        TRY(output_copy(output, model->arrays[k].name, &self->arrays[k]));
    return OK;
}
