/* The totals that a run's first step sees, and how outputs keep them. */
#include "math/digest.h"
#include "workloads/agents/agents.h"
#include "workloads/agents/source_text.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
    const FieldSet *agents;
    int field;
    int64_t *ids;
    uint64_t sum;
} Checksum;

static Status add_to_checksum(void *context, Slice rows, const void *values) {
    Checksum *self = context;
    const Field *field = &self->agents->fields[self->field];
    const int64_t *ids = self->ids + rows.first - self->agents->rows.first;
    uint64_t key = 0;
    for (int c = 0; field->name[c]; ++c) key += digest_word((unsigned char)field->name[c], c);
    for (int64_t n = 0; n < rows.count * field->columns; ++n) {
        uint64_t word = field->element == ELEMENT_I64
                            ? ((const uint64_t *)values)[n]
                            : bits_of(real_at(field->narrow ? F32 : F64, values, n));
        if (word || self->field == self->agents->id)
            self->sum += digest_word(digest_word(word + key, n % field->columns), ids[n / field->columns]);
    }
    return OK;
}

/* Of the values as outputs hold them, in any order of agents or fields. A field of zeros does not count. */
static Status state_checksum(const FieldSet *agents, uint64_t *checksum) {
    SCOPED_POOL pool = {0};
    Checksum self = {.agents = agents};
    TRY(fields_download(agents, agents->id, &pool, &self.ids));
    for (; self.field < agents->field_count; ++self.field)
        TRY(fields_scan(agents, self.field, add_to_checksum, &self));
    *checksum = self.sum;
    return comm_add_checksum(agents->team->comm, checksum);
}

/* What OBSERVE may count by, beside the agents. */
static uint64_t settings_checksum(const World *world) {
    uint64_t sum = 0;
    for (int k = 0; k < model_count(world->model, MODEL_PARAMS); ++k)
        sum += digest_word((uint64_t)world->call.params[k].integer, k);
    for (int d = 0; d < 3; ++d) sum += digest_word(bits_of(world->call.box[d]), MODEL_LIST_LIMIT + d);
    return sum;
}

/* If the input has no checksums, only the job's arguments can tell, and the answer is not `sure`. */
static Status is_unchanged(const World *world, const Job *job, bool *unchanged, bool *sure) {
    const AgentModel *model = world->model;
    uint64_t saved[2] = {0}, found = 0;
    *sure = job_run_numbers(job, "_checksums", H5T_NATIVE_UINT64, 2, saved);
    if (*sure) TRY(state_checksum(&world->agents, &found));
    *unchanged =
        !*sure || (found == saved[0] && (!model->info.observes || settings_checksum(world) == saved[1]));
    for (int k = 0; model->arrays[k].name; ++k)
        if (k < model->state_arrays ? !*sure : model->info.observes)
            *unchanged &= !job_has_argument(job, model->arrays[k].name);
    return OK;
}

/* By name, since a run may go on with an edited model. */
static bool find_saved(const char *text, const char *name, double *total) {
    Label key = label_print(" %s=", name);
    const char *found = strstr(text, key.text);
    if (found) *total = strtod(found + strlen(key.text), NULL);
    return found;
}

static Status check_known(const AgentModel *model, int tally) {
    const char *name = model->info.items[MODEL_TALLIES][tally].name;
    if (model->info.observes || !source_reads_total(model->stripped, name)) return OK;
    return FAIL(BAD_INPUT,
                "%s reads total.%s, which is not known for agents that were read or changed; add a "
                "block OBSERVE { tally(%s, ...); } that counts it from an agent's state, or an empty "
                "one if it starts at 0",
                model->source.name, name, name);
}

Status totals_before_write(void *state) {
    Agents *self = state;
    for (int t = 0; t < model_count(&self->model, MODEL_TALLIES); ++t) TRY(check_known(&self->model, t));
    return self->model.info.observes ? world_observe(&self->world, self->before) : OK;
}

Status totals_renew(Agents *self) {
    double observed[MODEL_LIST_LIMIT] = {0};
    if (self->model.info.observes) TRY(world_observe(&self->world, observed));
    for (int t = 0; t < model_count(&self->model, MODEL_TALLIES); ++t)
        if (observed[t] != 0 || self->before[t] != 0) self->world.call.totals[t] = observed[t];
    return OK;
}

Status totals_settle(Agents *self) {
    const char *saved = self->config.totals;
    const AgentModel *model = &self->model;
    double *totals = self->world.call.totals, observed[MODEL_LIST_LIMIT] = {0};
    bool made = agents_are_made(self), unchanged = false, sure = false;
    if (model->info.observes) TRY(world_observe(&self->world, observed));
    if (!made && saved) TRY(is_unchanged(&self->world, self->job, &unchanged, &sure));
    for (int t = 0; t < model_count(model, MODEL_TALLIES); ++t) {
        const char *name = model->info.items[MODEL_TALLIES][t].name;
        if (made ? totals[t] != 0
                 : unchanged && (sure || observed[t] == 0) && find_saved(saved, name, &totals[t]))
            continue;
        totals[t] = observed[t];
        self->unknown[t] = !made && !model->info.observes;
        if (!made) TRY(check_known(model, t));
    }
    return OK;
}

Status totals_save(Agents *self, Output *output) {
    const AgentModel *model = &self->model;
    self->totals_text[0] = 0;
    for (int t = 0; t < model_count(model, MODEL_TALLIES); ++t)
        if (!self->unknown[t])
            text_append(self->totals_text, sizeof self->totals_text, " %s=%s",
                        model->info.items[MODEL_TALLIES][t].name,
                        label_number(self->world.call.totals[t]).text);
    self->config.totals = self->totals_text[0] ? self->totals_text : NULL;
    if (!self->config.totals || output->outline) return OK;
    uint64_t checksums[2] = {0, settings_checksum(&self->world)};
    TRY(state_checksum(&self->world.agents, checksums));
    TRY(output_group(output, "run"));
    return output_numbers(output, "run", "_checksums", H5T_NATIVE_UINT64, 2, checksums);
}
