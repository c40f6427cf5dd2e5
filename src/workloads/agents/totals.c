/* The totals that a run's first step sees, and how outputs keep them. */
#include "math/totals.h"
#include "math/digest.h"
#include "workloads/agents/agents.h"
#include "workloads/agents/source_text.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
    const FieldSet *agents;
    int field;
    int64_t *ids; /* or NULL for cells */
    uint64_t sum;
} Checksum;

static Status add_to_checksum(void *context, Slice rows, const void *values) {
    Checksum *self = context;
    const Field *field = &self->agents->fields[self->field];
    const int64_t *ids = self->ids ? self->ids + rows.first - self->agents->rows.first : NULL;
    uint64_t key = 0;
    for (int c = 0; field->name[c]; ++c) key += digest_word((unsigned char)field->name[c], c);
    for (int64_t n = 0; n < rows.count * field->columns; ++n) {
        uint64_t word = field->element == ELEMENT_I64
                            ? ((const uint64_t *)values)[n]
                            : bits_of(real_at(field->narrow ? F32 : F64, values, n));
        if (word || (ids && self->field == self->agents->id))
            self->sum += digest_word(digest_word(word + key, n % field->columns),
                                     ids ? ids[n / field->columns] : rows.first + n);
    }
    return OK;
}

/* Of the values as outputs hold them, in any order of agents or fields. A field of zeros does not count. */
static Status state_checksum(World *world, uint64_t *checksum) {
    const FieldSet *agents = &world->agents;
    FieldSet flat = {0};
    SCOPED_POOL pool = {0};
    Checksum self = {.agents = agents};
    TRY(fields_download(agents, agents->id, &pool, &self.ids));
    for (; self.field < agents->field_count; ++self.field)
        TRY(fields_scan(agents, self.field, add_to_checksum, &self));
    if (world_has_grids(world)) TRY(grids_open_flat(&world->grids, true, &flat));
    for (self = (Checksum){.agents = &flat, .sum = self.sum}; self.field < flat.field_count; ++self.field)
        TRY(fields_scan(&flat, self.field, add_to_checksum, &self));
    if (world_has_grids(world)) TRY(grids_close_flat(&world->grids, &flat, false));
    *checksum = self.sum;
    return comm_add_checksum(agents->team->comm, checksum);
}

static bool observes(const AgentModel *model) {
    return model->info.observes || model->info.observes_cells;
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
static Status is_unchanged(World *world, const Job *job, bool *unchanged, bool *sure) {
    const AgentModel *model = world->model;
    uint64_t saved[2] = {0}, found = 0;
    *sure = job_run_numbers(job, "_checksums", H5T_NATIVE_UINT64, 2, saved);
    if (*sure) TRY(state_checksum(world, &found));
    *unchanged = !*sure || (found == saved[0] && (!observes(model) || settings_checksum(world) == saved[1]));
    for (int k = 0; model->arrays[k].name; ++k)
        if (k < model->state_arrays ? !*sure : observes(model))
            *unchanged &= !job_has_argument(job, model->arrays[k].name);
    return OK;
}

/* The tally that a slot belongs to. */
static const ModelItem *tally_at(const AgentModel *model, int slot) {
    int k = model_count(model, MODEL_TALLIES) - 1;
    while (model_item(model, MODEL_TALLIES, k)->offset > slot) --k;
    return model_item(model, MODEL_TALLIES, k);
}

/* Totals are saved by name, since a run may go on with an edited model. */
static Label key_of(const AgentModel *model, int slot) {
    const ModelItem *tally = tally_at(model, slot);
    return label_print(tally->width ? " %s[%d]=" : " %s=", tally->name, slot - tally->offset);
}

static bool find_saved(const char *text, Label key, double *total) {
    const char *found = strstr(text, key.text);
    if (found) *total = strtod(found + strlen(key.text), NULL);
    return found;
}

static bool counts_a_kind(const AgentModel *model, int slot) {
    return slot >= model->info.slots.own_sums && slot < model->info.slots.sums;
}

static Status check_known(const AgentModel *model, int slot) {
    const ModelItem *tally = tally_at(model, slot);
    const char *name = tally->name;
    if (observes(model) || counts_a_kind(model, slot) || slot > tally->offset ||
        !source_reads_total(model->stripped, name))
        return OK;
    return FAIL(BAD_INPUT,
                "%s reads total.%s, which is not known for agents that were read or changed; add a "
                "block OBSERVE { tally(%s, ...); } that counts it from an agent's state, or an empty "
                "one if it starts at 0",
                model->source.name, name, name);
}

Status totals_before_write(void *state) {
    Agents *self = state;
    for (int slot = 0; slot < self->model.info.slots.all; ++slot) TRY(check_known(&self->model, slot));
    return world_observe(&self->world, self->before);
}

Status totals_renew(Agents *self) {
    TotalSlots slots = self->model.info.slots;
    double observed[MODEL_TOTAL_LIMIT];
    TRY(world_observe(&self->world, observed));
    for (int slot = 0; slot < slots.all; ++slot)
        if (observed[slot] != total_blank(slots, slot) || self->before[slot] != total_blank(slots, slot))
            self->world.totals[slot] = observed[slot];
    return world_publish(&self->world);
}

Status totals_settle(Agents *self, bool *kept) {
    const char *saved = self->config.totals;
    const AgentModel *model = &self->model;
    double *totals = self->world.totals, observed[MODEL_TOTAL_LIMIT];
    bool made = !self->reads && !saved, sure = false;
    *kept = false;
    TRY(world_publish(&self->world));
    TRY(world_observe(&self->world, observed));
    if (saved) TRY(is_unchanged(&self->world, self->job, kept, &sure));
    for (int slot = 0; slot < model->info.slots.all; ++slot) {
        double blank = total_blank(model->info.slots, slot);
        if (made ? self->creates && totals[slot] != blank
                 : *kept && (sure || observed[slot] == blank) &&
                       find_saved(saved, key_of(model, slot), &totals[slot]))
            continue;
        totals[slot] = observed[slot];
        self->unknown[slot] = !made && !observes(model) && !counts_a_kind(model, slot);
        if (!made) TRY(check_known(model, slot));
    }
    return world_publish(&self->world);
}

/* A model with links or a stop always leaves some text, which marks the output as a state of its run. */
Status totals_save(Agents *self, Output *output) {
    const AgentModel *model = &self->model;
    snprintf(self->totals_text, sizeof self->totals_text, "%s",
             model->info.linked || model->info.stops ? " _" : "");
    for (int slot = 0; slot < model->info.slots.all; ++slot)
        if (!self->unknown[slot])
            text_append(self->totals_text, sizeof self->totals_text, "%s%s", key_of(model, slot).text,
                        label_number(self->world.totals[slot]).text);
    self->config.totals = self->totals_text[0] ? self->totals_text : NULL;
    if (!self->config.totals || output->outline) return OK;
    uint64_t checksums[2] = {0, settings_checksum(&self->world)};
    TRY(state_checksum(&self->world, checksums));
    TRY(output_group(output, "run"));
    return output_numbers(output, "run", "_checksums", H5T_NATIVE_UINT64, 2, checksums);
}
