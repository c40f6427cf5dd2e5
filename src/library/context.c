#include "library/context.h"
#include "base/log.h"
#include "library/live/start.h"
#include "math/portable.h"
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
    const Device *device = &context->machine.first;
    if (device->stream && device->backend->adopt) device->backend->adopt(device->stream, context->queue);
    log_listen(context->callbacks.warning, context->callbacks.data);
}

int context_card_holding(const simgpu *context, const void *pointer) {
    const Backend *module = context->machine.module;
    return pointer && module ? module->holder(pointer, (int)larger(context->machine.first.card, 0)) : NO_CARD;
}

Status context_check_card(const simgpu *context, const Device *device, const void *pointer) {
    int card = context_card_holding(context, pointer);
    if (card == NO_CARD || card == device->card) return OK;
    if (!device_is_gpu(device))
        return FAIL(BAD_INPUT, "an array is in a GPU's memory, but this rank has no GPU; pass host arrays");
    return FAIL(BAD_INPUT,
                "an array is on card %d, but this context has card %d; open it on that card, or allocate on "
                "simgpu_card's",
                card, device->card);
}

static Status open_context(simgpu *context, MPI_Comm ranks, simgpu_backend_choice backend, int card) {
    static const double share = 1;
    Machine *machine = &context->machine;
    bool valid = (unsigned)backend <= SIMGPU_CUDA && card >= SIMGPU_ANY_CARD;
    TRY(machine_open(
        machine, &(Settings){.backend = valid ? (BackendChoice)backend : BACKEND_CPU, .card = card}, ranks));
    context->used = machine->first.backend->name;
    context->fourier.team = &context->keeper;
    context_enter(context);
    return comm_agree(&machine->world,
                      valid ? team_open(&context->keeper, &machine->alone, &machine->first, &share)
                            : FAIL(BAD_INPUT, "the backend must be SIMGPU_AUTO, SIMGPU_CPU or SIMGPU_CUDA, "
                                              "and the card SIMGPU_ANY_CARD or a device's number"));
}

simgpu_status simgpu_open(MPI_Comm ranks, simgpu_backend_choice backend, int card, simgpu **context) {
    if (!context) return refuse_null("the place for the context");
    *context = NULL;
    if (ranks == MPI_COMM_NULL || (ranks != MPI_COMM_SELF && !library_start_mpi()))
        return (simgpu_status)FAIL(BAD_INPUT,
                                   "simgpu_open needs a communicator, and cannot follow MPI_Finalize");
    simgpu *made = calloc(1, sizeof *made);
    if (!made) return (simgpu_status)FAIL(FAILED, "the host is out of memory");
    Status status = open_context(made, ranks, backend, card);
    if (status == OK)
        *context = made;
    else
        simgpu_close(made);
    return (simgpu_status)status;
}

simgpu_status simgpu_open_fortran(MPI_Fint ranks, simgpu_backend_choice backend, int card, simgpu **context) {
    return simgpu_open(library_start_mpi() ? MPI_Comm_f2c(ranks) : MPI_COMM_NULL, backend, card, context);
}

void context_release(Allocation **link) {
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
    while (context->allocations) context_release(&context->allocations);
    team_close(&context->keeper);
    machine_close(&context->machine);
    log_listen(NULL, NULL);
    free(context);
}

simgpu_status simgpu_set_stream(simgpu *context, void *stream) {
    if (!context) return refuse_null("the context");
    context->queue = stream;
    context_enter(context);
    return SIMGPU_OK;
}

int simgpu_card(const simgpu *context) {
    return context ? context->machine.first.card : NO_CARD;
}

const char *simgpu_backend_used(const simgpu *context) {
    return context ? context->used : "";
}

double simgpu_kernel_seconds(const simgpu *context) {
    return context ? context->seconds : 0;
}
