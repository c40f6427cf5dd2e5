/* Contexts, their memory, and whole jobs. */
#include "app/driver.h"
#include "base/clock.h"
#include "library/call.h"
#include "math/real.h"
#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

_Static_assert((int)SIMGPU_CPU == BACKEND_CPU && (int)SIMGPU_CUDA == BACKEND_CUDA &&
                   (int)SIMGPU_ANY_CARD == NO_CARD,
               "choices pass as they are");

const char *simgpu_message(void) {
    return status_message();
}

const char *simgpu_version(void) {
    return SIMGPU_VERSION;
}

void context_enter(const simgpu *context) {
    const Device *device = &context->roster.device;
    if (device->stream && device->backend->adopt) device->backend->adopt(device->stream, context->queue);
}

static Status open_context(simgpu *context, simgpu_backend_choice backend, int card) {
    if ((unsigned)backend > SIMGPU_CUDA || card < SIMGPU_ANY_CARD)
        return FAIL(BAD_INPUT, "the backend must be SIMGPU_AUTO, SIMGPU_CPU or SIMGPU_CUDA, and the card "
                               "SIMGPU_ANY_CARD or a device's number");
    context->options =
        (Options){.choice = (BackendChoice)backend, .names_card = card != SIMGPU_ANY_CARD, .card = card};
    TRY(roster_open(&context->roster, &context->options, &context->world, ""));
    context->device = &context->roster.device;
    context->used = context->device->backend->name;
    context->share = 1;
    context->fourier.team = &context->keeper;
    TRY(team_open(&context->keeper, &context->alone, context->device, &context->share));
    return (Status)simgpu_set_stream(context, NULL);
}

simgpu_status simgpu_open(MPI_Comm ranks, simgpu_backend_choice backend, int card, simgpu **context) {
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!context) return refuse_null("the place for the context");
    *context = NULL;
    if (!started || ended || ranks == MPI_COMM_NULL)
        return (simgpu_status)FAIL(BAD_INPUT,
                                   "simgpu_open needs a communicator, between MPI_Init and MPI_Finalize");
    simgpu *made = calloc(1, sizeof *made);
    if (!made) return (simgpu_status)FAIL(FAILED, "the host is out of memory");
    comm_open(&made->world, ranks);
    comm_open(&made->alone, MPI_COMM_SELF);
    Status status = comm_agree(&made->world, open_context(made, backend, card));
    if (status == OK)
        *context = made;
    else
        simgpu_close(made);
    return (simgpu_status)status;
}

simgpu_status simgpu_open_fortran(MPI_Fint ranks, simgpu_backend_choice backend, int card, simgpu **context) {
    int started = 0;
    MPI_Initialized(&started);
    return simgpu_open(started ? MPI_Comm_f2c(ranks) : MPI_COMM_NULL, backend, card, context);
}

static void release(Allocation **link) {
    Allocation *allocation = *link;
    const Device *device = allocation->device;
    if (allocation->import)
        device->backend->release_import(device->stream, allocation->memory, allocation->import);
    else
        device->backend->release(device->stream, allocation->memory, MEMORY_DEVICE);
    *link = allocation->next;
    free(allocation);
}

void simgpu_close(simgpu *context) {
    if (!context) return;
    context_enter(context);
    while (context->allocations) release(&context->allocations);
    team_close(&context->ranks);
    team_close(&context->keeper);
    device_close(&context->cpu);
    roster_close(&context->roster);
    comm_close(&context->alone);
    comm_close(&context->world);
    free(context);
}

simgpu_status simgpu_set_stream(simgpu *context, void *stream) {
    if (!context) return refuse_null("the context");
    context->queue = stream;
    context_enter(context);
    return SIMGPU_OK;
}

int simgpu_card(const simgpu *context) {
    return context ? context->roster.device.card : NO_CARD;
}

const char *simgpu_backend_used(const simgpu *context) {
    return context ? context->used : "";
}

double simgpu_kernel_seconds(const simgpu *context) {
    return context ? context->seconds : 0;
}

static Status track(simgpu *context, Allocation allocation) {
    Allocation *kept = malloc(sizeof *kept);
    if (!kept) return FAIL(FAILED, "the host is out of memory");
    *kept = allocation;
    kept->next = context->allocations;
    context->allocations = kept;
    return OK;
}

static Status check_size(simgpu_type type, int64_t count) {
    if ((unsigned)type <= SIMGPU_F32 && count >= 0 && count < INT64_C(1) << 56) return OK;
    return FAIL(BAD_INPUT, "the type must be SIMGPU_F64 or SIMGPU_F32, and the size from 0 to 2^56");
}

static Status allocate(simgpu *context, simgpu_type type, int64_t count, simgpu_array *array) {
    Device *device = context->device;
    TRY(check_size(type, count));
    TRY(device_status(device));
    size_t bytes = count * real_bytes((Precision)type);
    *array = (simgpu_array){device->backend->allocate(device->stream, bytes ? bytes : 1, MEMORY_DEVICE),
                            count, type};
    TRY(device_status(device));
    if (!array->data)
        return FAIL(FAILED, "%s has no room for %s more", device->name.text, label_bytes((double)bytes).text);
    return track(context, (Allocation){array->data, NULL, device});
}

simgpu_status simgpu_allocate(simgpu *context, simgpu_type type, int64_t count, simgpu_array *array) {
    if (!context || !array) return refuse_null("the context or the place for the array");
    context_enter(context);
    return (simgpu_status)allocate(context, type, count, array);
}

static Status import(simgpu *context, int descriptor, int64_t bytes, bool dedicated, simgpu_type type,
                     simgpu_array *array) {
    Allocation allocation = {.device = &context->roster.device};
    const Backend *backend = allocation.device->backend;
    TRY(check_size(type, bytes));
    if (!backend->import)
        return FAIL(BAD_INPUT, "importing memory needs a GPU, and this rank runs on the %s backend",
                    backend->name);
    const char *error = backend->import(allocation.device->stream, descriptor, bytes, dedicated,
                                        &allocation.memory, &allocation.import);
    if (error)
        return FAIL(BAD_INPUT,
                    "the memory cannot be imported: %s; it must be an opaque descriptor from the same card, "
                    "with its allocation's size",
                    error);
    *array = (simgpu_array){allocation.memory, bytes / real_bytes((Precision)type), type};
    return track(context, allocation);
}

simgpu_status simgpu_import(simgpu *context, int descriptor, int64_t bytes, int dedicated, simgpu_type type,
                            simgpu_array *array) {
    if (!context || !array) return refuse_null("the context or the place for the array");
    context_enter(context);
    return (simgpu_status)import(context, descriptor, bytes, dedicated, type, array);
}

simgpu_status simgpu_free(simgpu *context, simgpu_array array) {
    if (!context) return refuse_null("the context");
    Allocation **link = &context->allocations;
    while (*link && (*link)->memory != array.data) link = &(*link)->next;
    if (!*link)
        return array.data
                   ? (simgpu_status)FAIL(
                         BAD_INPUT, "the array is not from simgpu_allocate or simgpu_import of this context")
                   : SIMGPU_OK;
    context_enter(context);
    release(link);
    return SIMGPU_OK;
}

static Status copy(Call *call, void *arguments) {
    const simgpu_array *to = arguments, *from = to + 1;
    TRY(array_require(*from, "from", from->type, (double)from->count));
    TRY(array_require(*to, "to", from->type, (double)from->count));
    device_copy(&call->device, to->data, from->data, from->count * real_bytes((Precision)from->type));
    return OK;
}

simgpu_status simgpu_copy(simgpu *context, simgpu_array to, simgpu_array from) {
    simgpu_array both[] = {to, from};
    return call_local(context, (Request){copy, both, both, 2});
}

/* The job binds its ranks as the context did, unless its words say otherwise. */
static Status run_job(simgpu *context, int count, const char *const *words, Pool *pool) {
    char **argv = NULL;
    context->folder[0] = 0;
    context->seconds = 0;
    for (int k = 0; k < count; ++k)
        if (!words || !words[k]) return (Status)refuse_null("a word of the job");
    TRY(POOL_ALLOCATE(pool, argv, larger(count, 0) + 2));
    for (int k = 0; k <= count; ++k) argv[k] = (char *)(k ? words[k - 1] : "simgpu-mpi");
    Options options;
    TRY(comm_agree(&context->world, options_parse(&options, (int)larger(count, 0) + 1, argv)));
    if (options.action >= ACTION_INFO)
        return FAIL(BAD_INPUT, "--info, --help and --version print, so only the program takes them");
    if (options.choice == BACKEND_AUTO)
        options.choice = context->device == &context->cpu ? BACKEND_CPU : context->options.choice;
    options.log_level = LOG_SILENT;
    options.names_card = context->options.names_card;
    options.card = context->options.card;
    Outcome outcome = {0};
    Status status = driver_run(&options, &context->world, clock_now(), &outcome);
    snprintf(context->folder, sizeof context->folder, "%s", outcome.folder.path);
    context->used = outcome.backend ? outcome.backend : context->used;
    context->seconds = outcome.seconds;
    return status;
}

simgpu_status simgpu_run(simgpu *context, int count, const char *const *words) {
    if (!context) return refuse_null("the context");
    /* HDF5's printing and OpenMP's default are the caller's settings. */
    Hdf5Printer printer = hdf5_hush();
    int threads = omp_get_max_threads();
    Pool pool = {0};
    Status status = comm_agree(&context->world, run_job(context, count, words, &pool));
    context->world.verdict = OK;
    pool_clear(&pool);
    omp_set_num_threads(threads);
    hdf5_restore(printer);
    return (simgpu_status)status;
}

const char *simgpu_folder(const simgpu *context) {
    return context ? context->folder : "";
}
