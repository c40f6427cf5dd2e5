/* The way of agents, tables and edges from the input, and to an output. */
#include "engine/convert.h"
#include "io/pictures/xdmf.h"
#include "workloads/agents/agents.h"
#include <inttypes.h>

Status state_allocate_tables(Agents *self, Team *team) {
    const Array *arrays = self->arrays + self->model.state_arrays;
    for (int k = 0; k < model_count(&self->model, MODEL_TABLES); ++k) {
        TRY(DEVICE_ALLOCATE(team->device, self->tables[k].values, arrays[k].rows * arrays[k].columns));
        for (int axis = 0; axis < ARRAY_RANK_LIMIT; ++axis)
            self->tables[k].shape[axis] = axis < arrays[k].rank ? arrays[k].shape[axis] : 1;
    }
    return DEVICE_ALLOCATE(team->device, self->world.call.tables, model_count(&self->model, MODEL_TABLES));
}

Status state_allocate(void *state, Team *team) {
    Agents *self = state;
    int64_t edges = self->model.info.linked ? self->arrays[self->model.edges_array].rows : 0;
    TRY(world_allocate(&self->world, team, self->count, edges, self->creates && !self->reads));
    TRY(state_allocate_tables(self, team));
    return self->config.schedule.frame_every ? agent_frames_allocate(self, team) : OK;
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
Status state_load_tables(Agents *self, Team *team) {
    int tables = model_count(&self->model, MODEL_TABLES);
    for (int k = 0; k < tables; ++k) {
        Array *array = &self->arrays[self->model.state_arrays + k];
        LoadedTable *loaded = NULL;
        TRY(POOL_ALLOCATE(&team->pool, loaded, 1));
        *loaded = (LoadedTable){.team = team, .values = self->tables[k].values};
        TRY(array_load(team, array, (Slice){0, array->rows}, (double *)loaded->values));
        array->source = loaded;
        array->read = read_loaded;
        array->on_card = NULL;
        array->holds_integers = false;
    }
    return TEAM_UPLOAD(team, self->world.call.tables, self->tables, tables);
}

Status state_load_agents(Agents *self, const FieldSet *agents) {
    TRY(fields_load(agents, self->arrays));
    return check_ids(agents, self->arrays, &self->config.next_id);
}

Status state_load(void *state) {
    Agents *self = state;
    World *world = &self->world;
    TRY(state_load_tables(self, world->agents.team));
    if (self->model.info.linked)
        TRY(fields_load(&world->links.edges, &self->arrays[self->model.edges_array]));
    if (world_has_grids(world)) TRY(landscape_load(self));
    return self->reads ? state_load_agents(self, &world->agents) : OK;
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

/* How evenly the ranks hold the agents. */
static Status save_shares(const FieldSet *agents, Output *output) {
    int64_t ends[2] = {-agents->rows.count, agents->rows.count};
    TRY(comm_reduce(output->comm, ends, 2, MPI_INT64_T, MPI_MAX));
    TRY(output_group(output, "run"));
    TRY(output_integer(output, "run", "fewest_agents", -ends[0]));
    return output_integer(output, "run", "most_agents", ends[1]);
}

Status state_save(void *state, Output *output) {
    Agents *self = state;
    const AgentModel *model = &self->model;
    TRY(totals_save(self, output));
    TRY(save_shares(&self->world.agents, output));
    if (model_has_agents(model)) TRY(fields_save(&self->world.agents, output));
    if (model_has_agents(model) && model->info.dimensions == 1 && !output->outline)
        TRY(save_line(&self->world.agents, output));
    for (int k = model->state_arrays; k < model->grid_arrays; ++k)
        TRY(output_copy(output, model->arrays[k].name, &self->arrays[k]));
    if (model->info.linked) TRY(fields_save(&self->world.links.edges, output));
    return world_has_grids(&self->world) ? landscape_save(self, output) : OK;
}
