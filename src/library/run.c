/* Whole jobs, as the program runs them. */
#include "app/driver.h"
#include "base/clock.h"
#include "library/context.h"
#include "math/portable.h"

static Status read_words(int count, const char *const *words, Pool *pool, Options *options) {
    char **argv = NULL;
    for (int k = 0; k < count; ++k)
        if (!words || !words[k]) return (Status)refuse_null("a word of the job");
    TRY(POOL_ALLOCATE(pool, argv, larger(count, 0) + 2));
    for (int k = 0; k <= count; ++k) argv[k] = (char *)(k ? words[k - 1] : "simgpu-mpi");
    TRY(options_parse(options, (int)larger(count, 0) + 1, argv));
    return options->action < ACTION_INFO
               ? OK
               : FAIL(BAD_INPUT, "--info, --help and --version print, so only the program takes them");
}

/* The job binds its ranks as the context did, unless its words say otherwise. */
static Status run_job(simgpu *context, Options *options) {
    const Machine *machine = &context->machine;
    if (options->settings.backend == BACKEND_AUTO)
        options->settings.backend = machine->cpu.stream ? BACKEND_CPU : machine->settings.backend;
    options->settings.card = machine->settings.card;
    Outcome outcome;
    Status status = driver_run(options, machine->world.data, clock_now(),
                               &(Monitor){.context = context, .pause = context_pause}, &outcome);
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
    Pool pool = {0};
    Options options = {0};
    Status status = comm_agree(&context->machine.world, read_words(count, words, &pool, &options));
    context->machine.world.verdict = OK;
    if (status == OK) status = run_job(context, &options);
    pool_clear(&pool);
    hdf5_restore(printer);
    return (simgpu_status)status;
}

const char *simgpu_folder(const simgpu *context) {
    return context ? context->folder.path : "";
}
