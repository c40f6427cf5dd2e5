#include "library/call.h"
#include "base/clock.h"
#include "device/module.h"
#include "math/real.h"
#include <inttypes.h>

_Static_assert((int)SIMGPU_F32 == F32 && (int)SIMGPU_F64 == F64, "a type is a precision");
_Static_assert((int)SIMGPU_FAILED == FAILED && (int)SIMGPU_BAD_INPUT == BAD_INPUT &&
                   (int)SIMGPU_STOPPED == STOPPED,
               "statuses pass as they are");

/* A copy on the device that goes back to the caller's array. */
struct Returning {
    void *to, *from;
    size_t bytes;
    Returning *next;
};

static int card_holding(const simgpu *context, const void *pointer) {
    const Backend *module = context->roster.module;
    return pointer && module ? module->holder(pointer, (int)larger(context->roster.device.card, 0)) : NO_CARD;
}

static bool context_on_card(const simgpu *context, const void *pointer) {
    return card_holding(context, pointer) != NO_CARD;
}

static const char *type_name(simgpu_type type) {
    return type == SIMGPU_F32 ? "f32" : "f64";
}

Status array_require(simgpu_array array, const char *name, simgpu_type type, double count) {
    if (array.type != SIMGPU_F32 && array.type != SIMGPU_F64)
        return FAIL(BAD_INPUT, "%s has no type; give SIMGPU_F64 or SIMGPU_F32", name);
    if (array.count < 0 || (double)array.count != count)
        return FAIL(BAD_INPUT, "%s has %" PRId64 " reals; it must have %.0f", name, array.count,
                    fmax(count, 0));
    if (array.count && array.type != type)
        return FAIL(BAD_INPUT, "%s is %s; it must be %s", name, type_name(array.type), type_name(type));
    return array.data || !array.count ? OK : FAIL(BAD_INPUT, "%s has a count, but its data is NULL", name);
}

Status call_take(Call *call, simgpu_array array, const char *name, simgpu_type type, double count, int access,
                 void *pointer) {
    void *taken = array.data;
    memcpy(pointer, &taken, sizeof taken);
    if (access & OPTIONAL && array_left_out(array)) return OK;
    TRY(array_require(array, name, type, count));
    bool on_card = context_on_card(call->context, array.data), host = call->device.backend->host_memory;
    if (host || (on_card && (uintptr_t)array.data % 16 == 0)) return OK; /* kernels load 16 bytes at a time */

    size_t bytes = array.count * real_bytes((Precision)type);
    taken = device_allocate(&call->device, 1, bytes, MEMORY_DEVICE);
    if (!taken) return FAILED;
    memcpy(pointer, &taken, sizeof taken);
    if (access & READS) device_copy(&call->device, taken, array.data, bytes);
    if (!(access & WRITES)) return OK;
    Returning *returning = NULL;
    TRY(POOL_ALLOCATE(&call->job.pool, returning, 1));
    *returning = (Returning){array.data, taken, bytes, call->returning};
    call->returning = returning;
    return OK;
}

Status call_take_on_host(Call *call, simgpu_array array, void *pointer) {
    void *taken = array.data;
    TRY(team_wait(&call->team)); /* the caller's stream may be filling pinned memory */
    if (context_on_card(call->context, array.data)) {
        taken = pool_allocate(&call->job.pool, array.count, real_bytes((Precision)array.type));
        if (!taken) return FAILED;
        TRY(team_copy(&call->team, taken, array.data, array.count * real_bytes((Precision)array.type)));
    }
    memcpy(pointer, &taken, sizeof taken);
    return OK;
}

Status call_settings(Job *job, const char *settings, const Parameter *parameters, const char *refused,
                     void *config) {
    char *text = NULL, *rest = NULL;
    TRY(POOL_ALLOCATE(&job->pool, text, settings ? strlen(settings) + 1 : 1));
    if (settings) memcpy(text, settings, strlen(settings) + 1);
    for (char *word = NULL; (word = strtok_r(text, " \t\n", &rest)); text = NULL) {
        Label name = label_print("%.*s", (int)strcspn(word, "="), word);
        if (!strchr(word, '='))
            return FAIL(BAD_INPUT,
                        "the setting %s has no value; write name=value, with blanks between settings", word);
        if (choice_index(refused, name.text) != NO_CHOICE)
            return FAIL(BAD_INPUT,
                        "%s is not a setting of this call; its arguments say that, or only a job has it",
                        name.text);
        TRY(job_assign(job, word));
    }
    return resolve_parameters(job, parameters, (Field[]){{0}}, config);
}

Status call_start_clock(Call *call) {
    TRY(team_wait(&call->team));
    call->start = clock_now();
    return OK;
}

static Device without_buffers(const Device *device) {
    Device fresh = *device;
    fresh.buffers = (Pool){0};
    fresh.used = 0;
    fresh.refused = fresh.over_budget = false;
    return fresh;
}

/* Joining a link takes seconds, so it is done once, and only if a call is collective. */
static Status open_ranks(simgpu *context) {
    Roster *roster = &context->roster;
    int ranks = context->world.size, demoted = context->device != &roster->device;
    double *shares = NULL;
    bool linked = false;
    TRY(POOL_ALLOCATE(&roster->pool, shares, ranks));
    for (int r = 0; r < ranks; ++r) shares[r] = roster->members[r].share = 1.0 / ranks;
    TRY(comm_reduce(&context->world, &demoted, 1, MPI_INT, MPI_MAX));
    if (!demoted && ranks > 1) TRY(roster_choose_link(roster, TRANSPORT_AUTO, &linked));
    context->of_ranks = without_buffers(&roster->device);
    TRY(team_open(&context->ranks, &context->world, &context->of_ranks, shares));
    return linked ? roster_join_link(&context->ranks, TRANSPORT_AUTO, &linked) : OK;
}

Status call_team(const Call *call, bool collective, Device *device, Team *team) {
    simgpu *context = call->context;
    *device = without_buffers(call->chosen);
    if (!collective) return team_open(team, &context->alone, device, &context->share);
    if (!context->ranks.comm) TRY(open_ranks(context));
    TRY(team_open(team, &context->world, device, context->ranks.shares));
    team->link = device->stream == context->roster.device.stream ? context->ranks.link : NULL;
    team->borrows_link = true;
    /* A rank that has left its GPU since the link was joined cannot use it. */
    int all_linked = team->link != NULL;
    TRY(comm_reduce(&context->world, &all_linked, 1, MPI_INT, MPI_MIN));
    if (!all_linked) team->link = NULL;
    return OK;
}

static bool any_on_card(const simgpu *context, Request request) {
    for (int k = 0; k < request.array_count; ++k)
        if (context_on_card(context, request.arrays[k].data)) return true;
    return false;
}

static Status perform(Call *call, bool collective, Request request) {
    TRY(call_team(call, collective, &call->device, &call->team));
    if (call->device.backend->host_memory && any_on_card(call->context, request))
        return FAIL(BAD_INPUT, "an array is in a GPU's memory, but this rank has no GPU; pass host arrays");
    for (int k = 0; k < request.array_count; ++k) {
        int card = card_holding(call->context, request.arrays[k].data);
        if (card != NO_CARD && card != call->device.card)
            return FAIL(BAD_INPUT,
                        "an array is on card %d, but this context has card %d; open it on that card, or "
                        "allocate on simgpu_card's",
                        card, call->device.card);
    }
    call->start = clock_now();
    TRY(request.work(call, request.arguments));
    TRY(team_wait(&call->team));
    call->context->seconds = clock_now() - call->start;
    TRY(comm_agree(call->team.comm, OK));
    for (const Returning *copy = call->returning; copy; copy = copy->next)
        TRY(team_copy(&call->team, copy->to, copy->from, copy->bytes));
    return OK;
}

static Status leave_gpu(simgpu *context) {
    CpuLevel level;
    TRY(module_cpu_level(&level));
    TRY(device_open(&context->cpu, level.backend, NO_CARD, context->roster.device.threads, "the CPU"));
    context->device = &context->cpu;
    return OK;
}

static Status try_once(simgpu *context, bool collective, Request request, bool *again) {
    Comm *comm = collective ? &context->world : &context->alone;
    bool on_card = any_on_card(context, request);
    Call call = {context, on_card ? &context->roster.device : context->device};
    context->used = call.chosen->backend->name;
    context->seconds = 0;
    Status status = comm_agree(comm, perform(&call, collective, request));
    bool fault = status == FAILED && device_fault(&call.device);
    enum { FAULT, STUCK, FLAGS };
    bool flags[FLAGS] = {fault, fault && (context->options.choice != BACKEND_AUTO || on_card)};
    if (collective && status == FAILED) team_close(&context->ranks); /* abandons what is queued on the link */
    team_close(&call.team);
    job_close(&call.job);
    comm->verdict = context->alone.verdict = OK;
    if (status != FAILED) return status;
    if (fault && !flags[STUCK]) flags[STUCK] = leave_gpu(context) != OK;
    TRY(comm_reduce(comm, flags, FLAGS, MPI_C_BOOL, MPI_LOR));
    *again = flags[FAULT] && !flags[STUCK];
    return status;
}

static simgpu_status call_until_done(simgpu *context, bool collective, Request request) {
    if (!context) return refuse_null("the context");
    context_enter(context);
    for (;;) {
        bool again = false;
        Status status = try_once(context, collective, request, &again);
        if (!again) return (simgpu_status)status;
    }
}

simgpu_status call_local(simgpu *context, Request request) {
    return call_until_done(context, false, request);
}

simgpu_status call_collective(simgpu *context, Request request) {
    return call_until_done(context, true, request);
}
