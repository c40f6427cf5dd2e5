/* Whole jobs, as the program runs them. */
#include "app/driver.h"
#include "base/clock.h"
#include "library/context.h"
#include "library/live/callbacks.h"

/* The job binds its ranks as the context did, unless its words say otherwise. */
static Status run_job(simgpu *context, Options *options) {
    const Machine *machine = &context->machine;
    if (options->settings.backend == BACKEND_AUTO)
        options->settings.backend = machine->cpu.stream ? BACKEND_CPU : machine->settings.backend;
    options->settings.card = machine->settings.card;
    Outcome outcome;
    Status status = driver_run(options, machine->world.data, clock_now(),
                               &(Monitor){.context = context, .pause = callbacks_pause}, &outcome);
    context->folder = outcome.folder;
    context->used = outcome.backend ? outcome.backend : context->used;
    context->seconds = outcome.seconds;
    return status;
}

simgpu_status simgpu_run(simgpu *context, int count, const char *const *words) {
    if (!context) return refuse_null("the context");
    context_enter(context);
    context->folder.path[0] = 0;
    context->seconds = 0;
    Hdf5Printer printer = hdf5_hush();
    SCOPED_POOL pool = {0};
    Options options = {0};
    Status status = comm_agree(&context->machine.world, options_from_words(count, words, &pool, &options));
    context->machine.world.verdict = OK;
    if (status == OK) status = run_job(context, &options);
    hdf5_restore(printer);
    return (simgpu_status)status;
}

const char *simgpu_folder(const simgpu *context) {
    return context ? context->folder.path : "";
}
