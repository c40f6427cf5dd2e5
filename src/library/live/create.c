#include "library/live/create.h"
#include "base/clock.h"
#include "library/call.h"
#include "library/live/parts.h"
#include "math/digest.h"
#include "simulation/setup.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Status check_options(const Options *options) {
    if (options->action == ACTION_RUN && !options->output && !options->overwrite &&
        isinf(options->max_walltime) && isnan(options->checkpoint_every) && !options->settings.threads &&
        !options->job.input)
        return OK;
    return FAIL(BAD_INPUT, "a live simulation's words may be name=value, --allow-code, --balance, --comm or "
                           "--max-memory; simgpu_run takes the rest");
}

/* The words are copied, since a job may be made again after its GPU has failed. */
static Status read_words(simgpu_simulation *self, const simgpu_job *job, uint64_t *checksum) {
    JobSource settings;
    const char **words = NULL;
    int more = 0, count = 0;
    while (job->words && job->words[more]) ++more;
    TRY(call_split_settings(&self->pool, job->settings, "", &settings));
    TRY(POOL_ALLOCATE(&self->pool, words, settings.assignment_count + more + 1));
    words[count++] = "_live=1"; /* so that a job of a file alone is not taken for none */
    for (int k = 0; k < settings.assignment_count; ++k) words[count++] = settings.assignments[k];
    for (int k = 0; k < more; ++k) {
        if (strncmp(job->words[k], "--b", 3) == 0 && strncmp(job->words[k], "--bal", 5) != 0)
            return FAIL(BAD_INPUT, "a live simulation has its context's backend; choose that in simgpu_open");
        TRY(pool_print(&self->pool, &words[count++], "%s", job->words[k]));
    }
    for (int k = 0; k < count; ++k) *checksum += digest_word(live_text_checksum(words[k]), k);
    TRY(options_from_words(count, words, &self->pool, &self->options));
    TRY(check_options(&self->options));
    return job->file ? pool_print(&self->pool, &self->options.job.input, "%s", job->file) : OK;
}

static Status take_input(simgpu_simulation *self, const simgpu_input *input, Array *array,
                         uint64_t *checksum) {
    Numbers *numbers = NULL;
    const char *name = NULL;
    TRY(POOL_ALLOCATE(&self->pool, numbers, 1));
    TRY(pool_print(&self->pool, &name, "%s", input->name));
    TRY(numbers_open(numbers, self->context, name, input->values));
    if (input->axes < 0 || input->axes > ARRAY_RANK_LIMIT)
        return FAIL(BAD_INPUT, "%s has %d axes; the limit is %d", name, input->axes, ARRAY_RANK_LIMIT);
    *array = numbers_as_array(numbers);
    array->holds_complex = input->is_complex;
    array->rank = input->axes ? input->axes : 1;
    double count = array_parts(array);
    for (int axis = 0; axis < array->rank; ++axis) {
        array->shape[axis] = input->axes ? input->shape[axis] : numbers->count / array_parts(array);
        count *= array->shape[axis] < 0 ? NAN : (double)array->shape[axis];
        *checksum = digest_word(*checksum, array->shape[axis]);
    }
    self->inputs_on_card |= numbers->card != NULL;
    *checksum += live_text_checksum(name);
    if (input->is_part) {
        *checksum = digest_word(*checksum, input->values.type);
        return input->axes ? OK : FAIL(BAD_INPUT, "%s is a part, so it needs the shape of the whole", name);
    }
    if (count != (double)numbers->count)
        return FAIL(BAD_INPUT, "%s has %s, which does not match its %sshape %s", name,
                    label_count(numbers->count, "number").text, input->is_complex ? "complex " : "",
                    array_shape_label(array).text);
    return numbers_sample(numbers, checksum);
}

static Status read_job(simgpu_simulation *self, const simgpu_job *job) {
    JobSource *source = &self->options.job;
    Array *arrays = NULL;
    uint64_t checksum = 0;
    if (!job) return (Status)refuse_null("the job");
    TRY(read_words(self, job, &checksum));
    while (job->inputs && job->inputs[source->array_count].name) ++source->array_count;
    TRY(POOL_ALLOCATE(&self->pool, arrays, source->array_count));
    source->arrays = arrays;
    for (int k = 0; job->inputs && k < source->array_count; ++k)
        TRY(take_input(self, &job->inputs[k], &arrays[k], &checksum));
    self->simulation.placement.pinned = self->inputs_on_card;
    self->results_on_card = self->inputs_on_card || job->results_on_card;
    self->simulation.placement.settings = self->options.settings;
    TRY(live_check_alike(self, checksum, "settings and inputs, each input whole"));
    for (int k = 0; job->inputs && k < source->array_count; ++k)
        if (job->inputs[k].is_part) TRY(parts_add(self, &arrays[k]));
    return OK;
}

static Status load(Simulation *simulation, UNUSED void *unused) {
    TRY(simulation_load(simulation));
    return simulation->task.workload->stepping ? simulation_examine(simulation) : OK;
}

/* Until it is advanced, a job ends where it is. */
static Status note_end(simgpu_simulation *self) {
    Task *task = &self->simulation.task;
    Schedule *schedule = task->plan.schedule;
    const Parameter *timed = task_timed_end(task);
    self->end_step = schedule->steps;
    self->end_time = timed ? *(const double *)parameter_value(timed, task->self) : NAN;
    schedule->steps = schedule->step;
    if (task->workload->stepping->set_end) TRY(task->workload->stepping->set_end(task->self, NAN));
    if (!schedule->snapshot_every && !schedule->listed && !schedule->frame_every) return OK;
    return task->job.ours ? OK
                          : job_warn(&task->job, "a live simulation writes no snapshots or frames; save it "
                                                 "as it goes, or run it as a job with a folder");
}

Status live_build(Simulation *simulation, void *given) {
    simgpu_simulation *self = given;
    TRY(simulation_open_job(simulation, &self->options.job));
    simulation->resources.open_ended = simulation->task.workload->stepping;
    TRY(parts_for_plan(self));
    TRY(simulation_plan(simulation));
    const Plan *plan = &simulation->task.plan;
    if (plan->result_bytes > simulation->resources.host_memory)
        return FAIL(
            BAD_INPUT, "the result needs %s, but the hosts have %s of memory; run it as a job with a folder",
            label_bytes(plan->result_bytes).text, label_bytes(simulation->resources.host_memory).text);
    TRY(simulation_divide(simulation));
    if (simulation->task.workload->stepping) TRY(note_end(self));
    job_print_warnings(&simulation->task.job);
    TRY(parts_for_load(self));
    return simulation_on_team(simulation, load, NULL);
}

simgpu_status simgpu_create(simgpu *context, const simgpu_job *job, simgpu_simulation **simulation) {
    if (!context || !simulation) return refuse_null("the context or the place for the simulation");
    simgpu_simulation *self = *simulation = calloc(1, sizeof *self);
    Comm *world = &context->machine.world;
    context_enter(context);
    if (self)
        *self = (simgpu_simulation){
            .context = context,
            .number = ++context->simulations,
            .simulation = {.placement = {.machine = &context->machine, .start = clock_now()}}};
    simgpu_status status = (simgpu_status)comm_agree(world, self ? read_job(self, job)
                                                                 : FAIL(FAILED, "the host is out of memory"));
    world->verdict = OK;
    if (status == SIMGPU_OK) status = live_call(__func__, self, live_build, self);
    /* Only simgpu_finish can make a job again, and only one that streams, whose inputs are still there. */
    if (self) self->simulation.placement.pinned = true;
    if (self) live_clear_scratch(self);
    if (status == SIMGPU_OK) return status;
    simgpu_destroy(self);
    *simulation = NULL;
    return status;
}

void simgpu_destroy(simgpu_simulation *simulation) {
    simgpu_simulation *self = simulation;
    if (!self) return;
    context_enter(self->context);
    Hdf5Printer printer = hdf5_hush();
    if (self->streaming) output_discard(&self->output);
    result_close(&self->result);
    simulation_close(&self->simulation);
    hdf5_restore(printer);
    live_clear_scratch(self);
    device_release_all(&self->card_results);
    pool_clear(&self->pool);
    free(self);
}
