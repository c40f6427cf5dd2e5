/* Reading, writing and saving a live simulation by name. */
#include "library/live/card.h"
#include "library/live/rows.h"
#include "simulation/setup.h"
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    simgpu_simulation *self;
    const char *name;
    int64_t first;
    simgpu_array array;
    simgpu_layout *layout;
    const char **text;
    bool overwrite;

    int field; /* of the state, or −1 */
    ResultItem item;
    Slice rows;
    int64_t row_numbers;
} Request;

static Status order_on_team(Simulation *simulation, UNUSED void *given) {
    return simulation->task.workload->stepping->restore_order(simulation->task.self);
}

static Status restore_order(Simulation *simulation) {
    return simulation->task.workload->stepping->restore_order
               ? simulation_on_team(simulation, order_on_team, NULL)
               : OK;
}

/* Only the ranks that work have the state. */
static Status find_field(Request *request) {
    const Simulation *simulation = &request->self->simulation;
    const FieldSet *set = simulation->team.comm ? simulation->task.plan.state : NULL;
    struct {
        int64_t field, by_id, total;
    } found = {.field = set ? fields_find(set, request->name) : -1,
               .by_id = set && set->placement == ROWS_BY_ID,
               .total = set ? set->total : 0};
    TRY(comm_broadcast(simulation->world, &found, sizeof found, simulation->leader));
    request->field = (int)found.field;
    if (found.field < 0) return OK;
    const Field *field = &simulation->task.workload->fields[found.field];
    request->item = (ResultItem){.found = true,
                                 .element = field_written_as(field),
                                 .axes = field->columns > 1 || field->matrix ? 2 : 1,
                                 .shape = {found.total, field->columns}};
    request->rows = found.by_id ? slice_even(found.total, simulation->world->size, simulation->world->rank)
                    : !set      ? (Slice){0}
                    : set->placement == ROWS_ON_CURVE ? set->slices[set->team->comm->rank]
                                                      : set->rows;
    return OK;
}

static Status refuse_unknown(Request *request) {
    simgpu_simulation *self = request->self;
    const Workload *workload = self->simulation.task.workload;
    if (workload->streaming && !self->now.finished)
        return FAIL(BAD_INPUT, "there is no %s yet; a job of %s has its results once it has finished",
                    request->name, workload->name);
    const char *names = NULL;
    char *rest = NULL;
    Nearest nearest = {.given = request->name};
    TRY(result_text(&self->result, NULL, &self->scratch, &names));
    for (char *name = (char *)names; (name = strtok_r(name, "\n", &rest)); name = NULL)
        nearest_offer(&nearest, name);
    bool close = nearest_is_close(&nearest);
    return FAIL(BAD_INPUT, "the simulation has no %s; %s%s%s", request->name,
                close ? "did you mean " : "list its names to see what it has", close ? nearest.best : "",
                close ? "?" : "");
}

/* Leaves this rank's own rows in `rows`. The state is written out only for a name that is nowhere else. */
static Status find(Request *request) {
    simgpu_simulation *self = request->self;
    const Comm *world = self->simulation.world;
    ResultItem *item = &request->item;
    if (!request->name) return (Status)refuse_null("the name");
    TRY(live_check_alike(self, live_text_checksum(request->name), "name"));
    TRY(find_field(request));
    for (Detail detail = BRIEF; !item->found && detail < DETAILS; ++detail) {
        TRY(live_make_result(self, detail));
        TRY(result_find(&self->result, request->name, item));
        request->rows = slice_even(item->axes ? item->shape[0] : 1, world->size, world->rank);
    }
    if (!item->axes) item->shape[0] = 1;
    request->row_numbers = item->is_complex ? 2 : 1;
    for (int axis = 1; axis < item->axes; ++axis) request->row_numbers *= item->shape[axis];
    return item->found ? OK : refuse_unknown(request);
}

static Status describe(UNUSED Simulation *simulation, void *given) {
    Request *request = given;
    const ResultItem *item = &request->item;
    if (!request->layout) return (Status)refuse_null("the place for the layout");
    TRY(find(request));
    *request->layout = (simgpu_layout){.type = type_of_element(item->element),
                                       .axes = item->axes,
                                       .is_complex = item->is_complex,
                                       .is_text = item->is_text,
                                       .count = item->is_text ? 0 : item->shape[0] * request->row_numbers,
                                       .own_first = request->rows.first,
                                       .own_rows = request->rows.count};
    memcpy(request->layout->shape, item->shape, item->axes * sizeof *item->shape);
    return OK;
}

simgpu_status simgpu_describe(simgpu_simulation *simulation, const char *name, simgpu_layout *layout) {
    return live_call(__func__, simulation, describe,
                     &(Request){.self = simulation, .name = name, .layout = layout});
}

/* Sets `rows` to those of the caller's array. */
static Status take_rows(Request *request, Numbers *numbers) {
    int64_t total = request->item.shape[0], width = request->row_numbers;
    TRY(numbers_open(numbers, request->self->context, request->name, request->array));
    if (request->item.is_text)
        return FAIL(BAD_INPUT, "%s is text; read it with simgpu_read_text", request->name);
    request->rows = (Slice){numbers->count ? request->first : 0, width ? numbers->count / width : 0};
    if (request->rows.count * width != numbers->count)
        return FAIL(BAD_INPUT, "the array for %s has %s; it must have whole rows of %" PRId64, request->name,
                    label_count(numbers->count, "number").text, width);
    if (request->rows.first >= 0 && request->rows.count <= total - request->rows.first) return OK;
    return FAIL(BAD_INPUT, "%s has %s, so it has not %" PRId64 " from row %" PRId64 " on", request->name,
                label_count(total, "row").text, request->rows.count, request->first);
}

/* Rows that each rank has itself, as the caller wants them, go straight from the device. */
static Status read_field(Request *request, const Numbers *numbers, size_t row_bytes) {
    Simulation *simulation = &request->self->simulation;
    const FieldSet *set = simulation->task.plan.state;
    const Field *field = &simulation->task.workload->fields[request->field];
    Slice rows = request->rows;
    /* A model wraps the positions that were written. */
    if (field->role == ROLE_DERIVED || field->planar) TRY(live_renew(request->self));
    TRY(restore_order(simulation));
    bool direct = false;
    TRY(card_read(request->self, request->field, rows, numbers, &direct));
    if (direct) return OK;
    direct = !rows.count || (simulation->team.comm && set->placement != ROWS_BY_ID &&
                             numbers->element == request->item.element && !numbers->card &&
                             slice_common(rows, set->rows).count == rows.count);
    char *values = NULL;
    TRY(comm_reduce(simulation->world, &direct, 1, MPI_C_BOOL, MPI_LAND));
    if (direct)
        return rows.count ? fields_get(set, request->field, (Slice){rows.first - set->rows.first, rows.count},
                                       numbers->data)
                          : OK;
    TRY(rows_fetch(request->self, request->field, row_bytes, rows, &values));
    return numbers_fill(numbers, values, request->item.element);
}

static Status read_rows(Simulation *simulation, void *given) {
    Request *request = given;
    const ResultItem *item = &request->item;
    Numbers numbers;
    TRY(find(request));
    TRY(take_rows(request, &numbers));
    int64_t row_bytes = request->row_numbers * (int64_t)element_bytes(item->element);
    if (request->field >= 0) return read_field(request, &numbers, row_bytes);
    if (item->is_attribute) return numbers_fill(&numbers, item->values + request->rows.first, item->element);
    Slice bytes = {item->offset + request->rows.first * row_bytes, request->rows.count * row_bytes};
    bool alike = numbers.element == item->element, done = false;
    TRY(comm_reduce(simulation->world, &alike, 1, MPI_C_BOOL, MPI_LAND));
    if (alike) TRY(result_read_from_card(&request->self->result, bytes, numbers.data, &done));
    if (done) return OK;
    if (alike && !numbers.card) return result_read(&request->self->result, bytes, numbers.data);
    char *values = NULL;
    TRY(POOL_ALLOCATE(&request->self->scratch, values, bytes.count));
    TRY(result_read(&request->self->result, bytes, values));
    return numbers_fill(&numbers, values, item->element);
}

/* Copies of rows are not kept for as long as texts are. */
static simgpu_status move_rows(const char *name, Request request, SimulationWork *work) {
    simgpu_status status = live_call(name, request.self, work, &request);
    if (request.self) live_clear_scratch(request.self);
    return status;
}

simgpu_status simgpu_read(simgpu_simulation *simulation, const char *name, int64_t first,
                          simgpu_array values) {
    return move_rows(__func__, (Request){.self = simulation, .name = name, .first = first, .array = values},
                     read_rows);
}

static Status before_write(Simulation *simulation, UNUSED void *given) {
    return simulation->task.workload->stepping->before_write(simulation->task.self);
}

static Status write_rows(Simulation *simulation, void *given) {
    Request *request = given;
    simgpu_simulation *self = request->self;
    const Workload *workload = simulation->task.workload;
    TRY(find(request));
    if (request->field < 0 || workload->fields[request->field].role != ROLE_STATE)
        return FAIL(BAD_INPUT, "%s cannot be written, as it is no field of the state that steps change",
                    request->name);
    if (workload->stepping->before_write && !self->written)
        TRY(simulation_on_team(simulation, before_write, NULL));
    TRY(restore_order(simulation));
    Numbers numbers;
    TRY(take_rows(request, &numbers));
    numbers.first_row = request->rows.first;
    Field field = workload->fields[request->field];
    field.unchecked = false;
    if (field_written_as(&field) == ELEMENT_F32)
        field.range = "[-3.4028234663852886e38, 3.4028234663852886e38]";
    Array array = numbers_as_array(&numbers);
    array.spec = &field;
    array.columns = field.columns;
    bool direct = false, changed = false;
    TRY(card_write(self, request->field, &field, request->rows, &numbers, &direct, &changed));
    if (!direct) {
        char *values = NULL;
        TRY(POOL_ALLOCATE(&self->scratch, values, 8 * numbers.count));
        TRY(array_read(&array, request->rows, values));
        TRY(rows_deliver(self, request->field, 8 * request->row_numbers, request->rows, values, &changed));
    }
    if (changed) result_close(&self->result);
    self->written |= (uint64_t)changed << smaller(request->field, 63);
    return OK;
}

simgpu_status simgpu_write(simgpu_simulation *simulation, const char *name, int64_t first,
                           simgpu_array values) {
    return move_rows(__func__, (Request){.self = simulation, .name = name, .first = first, .array = values},
                     write_rows);
}

static Status read_text(UNUSED Simulation *simulation, void *given) {
    Request *request = given;
    if (!request->text) return (Status)refuse_null("the place for the text");
    TRY(find(request));
    if (!request->item.is_text)
        return FAIL(BAD_INPUT, "%s is numbers; read it with simgpu_read", request->name);
    return result_text(&request->self->result, request->name, &request->self->scratch, request->text);
}

simgpu_status simgpu_read_text(simgpu_simulation *simulation, const char *name, const char **text) {
    return live_call(__func__, simulation, read_text,
                     &(Request){.self = simulation, .name = name, .text = text});
}

static Status list_names(UNUSED Simulation *simulation, void *given) {
    const Request *request = given;
    if (!request->text) return (Status)refuse_null("the place for the names");
    TRY(live_make_result(request->self, OUTLINE));
    return result_text(&request->self->result, NULL, &request->self->scratch, request->text);
}

simgpu_status simgpu_list_names(simgpu_simulation *simulation, const char **names) {
    return live_call(__func__, simulation, list_names, &(Request){.self = simulation, .text = names});
}

static Status check_path(const char *path, bool overwrite) {
    struct stat about;
    Path folder = {""};
    snprintf(folder.path, sizeof folder.path, "%s", path);
    if (!*path || access(dirname(folder.path), W_OK | X_OK) != 0)
        return FAIL(BAD_INPUT, "cannot write \"%s\": %s", path, strerror(*path ? errno : ENOENT));
    if (lstat(path, &about) != 0 || (overwrite && S_ISREG(about.st_mode))) return OK;
    return FAIL(BAD_INPUT, "%s is there already%s", path,
                S_ISREG(about.st_mode) ? "; choose another name, or pass overwrite"
                                       : ", and is no plain file; choose another name");
}

static Status save_state(Simulation *simulation, void *given) {
    const Request *request = given;
    Output output;
    Status status = output_open(&output, simulation->team.comm, request->name);
    return output_close(&output, status == OK ? live_write_result(request->self, &output, true) : status);
}

static Status save(Simulation *simulation, void *given) {
    const Request *request = given;
    simgpu_simulation *self = request->self;
    if (!request->name) return (Status)refuse_null("the path");
    TRY(live_check_alike(self, live_text_checksum(request->name), "path"));
    TRY(comm_agree(simulation->world,
                   simulation->world->rank == 0 ? check_path(request->name, request->overwrite) : OK));
    if (self->now.finished) return result_save(&self->result, request->name);
    if (simulation->task.workload->streaming)
        return FAIL(BAD_INPUT, "a job of %s can be saved once it has finished",
                    simulation->task.workload->name);
    TRY(live_renew(self));
    return simulation_on_team(simulation, save_state, given);
}

simgpu_status simgpu_save(simgpu_simulation *simulation, const char *path, int overwrite) {
    return live_call(__func__, simulation, save,
                     &(Request){.self = simulation, .name = path, .overwrite = overwrite});
}
