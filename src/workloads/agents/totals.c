#include "workloads/agents/totals.h"
#include "workloads/agents/source_text.h"
#include "workloads/agents/state.h"
#include <stdlib.h>
#include <string.h>

/* Outputs of version 0.1.0 have no checksum, and at step 0 may have totals that were never counted. */
static Status is_unchanged(const World *world, const AgentsConfig *config, const Job *job, bool *unchanged) {
    uint64_t saved = 0, found = 0;
    *unchanged = config->totals;
    if (!*unchanged) return OK;
    if (job_run_numbers(job, "_checksum", H5T_NATIVE_UINT64, 1, &saved)) {
        TRY(state_checksum(&world->herd, world->model, &found));
        *unchanged = found == saved;
        return OK;
    }
    for (int k = 0; k < world->model->state_arrays; ++k)
        *unchanged &= !job_has_argument(job, world->model->arrays[k].name);
    *unchanged &= config->schedule.step > 0 || !world->model->info.observes;
    return OK;
}

/* By name, since a run may go on with an edited model. */
static bool find_saved(const char *text, const char *name, double *total) {
    Label key = label_print(" %s=", name);
    const char *found = strstr(text, key.text);
    if (found) *total = strtod(found + strlen(key.text), NULL);
    return found;
}

Status totals_settle(FirstTotals *self, World *world, const AgentsConfig *config, const Job *job) {
    const AgentModel *model = world->model;
    double *totals = world->call.totals, observed[MODEL_LIST_LIMIT] = {0};
    bool made = config->count != NO_WHOLE, unchanged = false;
    if (model->info.observes) TRY(world_observe(world, observed));
    if (!made) TRY(is_unchanged(world, config, job, &unchanged));
    for (int t = 0; t < model_count(model, MODEL_TALLIES); ++t) {
        const char *name = model->info.items[MODEL_TALLIES][t].name;
        if (made ? totals[t] != 0 : unchanged && find_saved(config->totals, name, &totals[t])) continue;
        totals[t] = observed[t];
        self->unknown[t] = !made && !model->info.observes;
        if (self->unknown[t] && source_reads_total(model->stripped, name))
            return FAIL(BAD_INPUT,
                        "%s reads total.%s, which is not known for agents that were read or changed; add a "
                        "block OBSERVE { tally(%s, ...); } that counts it from an agent's state, or an empty "
                        "one if it starts at 0",
                        model->source.name, name, name);
    }
    return OK;
}

Status totals_save(FirstTotals *self, const World *world, AgentsConfig *config, Output *output) {
    const AgentModel *model = world->model;
    self->text[0] = 0;
    for (int t = 0; t < model_count(model, MODEL_TALLIES); ++t)
        if (!self->unknown[t])
            text_append(self->text, sizeof self->text, " %s=%s", model->info.items[MODEL_TALLIES][t].name,
                        label_number(world->call.totals[t]).text);
    config->totals = self->text[0] ? self->text : NULL;
    if (!config->totals) return OK;
    uint64_t checksum = 0;
    TRY(state_checksum(&world->herd, model, &checksum));
    TRY(output_group(output, "run"));
    return output_numbers(output, "run", "_checksum", H5T_NATIVE_UINT64, 0, &checksum);
}
