#include "library/call.h"
#include "base/clock.h"
#include "math/real.h"
#include "simulation/setup.h"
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

static bool context_on_card(const simgpu *context, const void *pointer) {
    return context_card_holding(context, pointer) != NO_CARD;
}

static const char *type_name(simgpu_type type) {
    return type == SIMGPU_F32 ? "f32" : type == SIMGPU_I64 ? "i64" : "f64";
}

Status array_check(simgpu_array array, const char *name, simgpu_type type, double count) {
    if ((unsigned)array.type > SIMGPU_I64)
        return FAIL(BAD_INPUT, "%s has no type; give SIMGPU_F64 or SIMGPU_F32", name);
    if (array.count < 0 || (double)array.count != count)
        return FAIL(BAD_INPUT, "%s has %" PRId64 " reals; it must have %.0f", name, array.count,
                    fmax(count, 0));
    if (array.count && array.type != type)
        return FAIL(BAD_INPUT, "%s is %s; it must be %s", name, type_name(array.type), type_name(type));
    return array.data || !array.count ? OK : FAIL(BAD_INPUT, "%s has a count, but its data is NULL", name);
}

Status array_require(simgpu_array array, const char *name, simgpu_type type, double count) {
    return array.type == SIMGPU_I64 ? FAIL(BAD_INPUT, "%s is i64; give SIMGPU_F64 or SIMGPU_F32", name)
                                    : array_check(array, name, type, count);
}

Status call_take(Call *call, simgpu_array array, const char *name, simgpu_type type, double count, int access,
                 void *pointer) {
    void *taken = array.data;
    memcpy(pointer, &taken, sizeof taken);
    if (access & OPTIONAL && array_left_out(array)) return OK;
    TRY(array_require(array, name, type, count));
    bool on_card = context_on_card(call->context, array.data), host = !device_is_gpu(call->device);
    if (host || (on_card && (uintptr_t)array.data % 16 == 0)) return OK; /* kernels load 16 bytes at a time */

    size_t bytes = array.count * real_bytes((Precision)type);
    taken = device_allocate(call->device, 1, bytes, MEMORY_DEVICE);
    if (!taken) return FAILED;
    memcpy(pointer, &taken, sizeof taken);
    if (access & READS) device_copy(call->device, taken, array.data, bytes);
    if (!(access & WRITES)) return OK;
    Returning *returning = NULL;
    TRY(POOL_ALLOCATE(&call->job->pool, returning, 1));
    *returning = (Returning){.to = array.data, .from = taken, .bytes = bytes, .next = call->returning};
    call->returning = returning;
    return OK;
}

Status call_take_on_host(Call *call, simgpu_array array, void *pointer) {
    void *taken = array.data;
    TRY(team_wait(call->team)); /* the caller's stream may be filling pinned memory */
    if (context_on_card(call->context, array.data)) {
        taken = pool_allocate(&call->job->pool, array.count, real_bytes((Precision)array.type));
        if (!taken) return FAILED;
        TRY(team_copy(call->team, taken, array.data, array.count * real_bytes((Precision)array.type)));
    }
    memcpy(pointer, &taken, sizeof taken);
    return OK;
}

Status call_split_settings(Pool *pool, const char *settings, const char *refused, JobSource *source) {
    const char *text = NULL;
    char *rest = NULL, **words = NULL;
    TRY(pool_print(pool, &text, "%s", settings ? settings : ""));
    TRY(POOL_ALLOCATE(pool, words, strlen(text) + 1));
    *source = (JobSource){.assignments = words};
    for (char *word = NULL; (word = strtok_r((char *)text, " \t\n", &rest)); text = NULL) {
        Label name = label_print("%.*s", (int)strcspn(word, "="), word);
        if (!strchr(word, '='))
            return FAIL(BAD_INPUT,
                        "the setting %s has no value; write name=value, with blanks between settings", word);
        if (choice_index(refused, name.text) != NO_CHOICE)
            return FAIL(BAD_INPUT,
                        "%s is not a setting of this call; its arguments say that, or only a job has it",
                        name.text);
        words[source->assignment_count++] = word;
    }
    return OK;
}

Status call_settings(Job *job, const char *settings, const Parameter *parameters, const char *refused,
                     void *config) {
    JobSource source;
    TRY(call_split_settings(&job->pool, settings, refused, &source));
    for (int k = 0; k < source.assignment_count; ++k) TRY(job_assign(job, source.assignments[k]));
    return resolve_parameters(job, parameters, (Field[]){{0}}, config);
}

Status call_start_clock(Call *call) {
    TRY(team_wait(call->team));
    call->start = clock_now();
    return OK;
}

static Status perform(Simulation *simulation, void *given) {
    Call call = *(const Call *)given;
    simgpu *context = call.context;
    context->used = simulation->device.backend->name;
    context->seconds = 0;
    TRY(simulation_share_evenly(simulation));
    for (int k = 0; k < call.request->array_count; ++k)
        TRY(context_check_card(context, call.device, call.request->arrays[k].data));
    call.start = clock_now();
    TRY(call.request->work(&call, call.request->arguments));
    TRY(team_wait(call.team));
    context->seconds = clock_now() - call.start;
    TRY(comm_agree(call.team->comm, OK));
    for (const Returning *copy = call.returning; copy; copy = copy->next)
        TRY(team_copy(call.team, copy->to, copy->from, copy->bytes));
    job_print_warnings(call.job);
    return OK;
}

static simgpu_status call_until_done(simgpu *context, bool collective, Request request) {
    if (!context) return refuse_null("the context");
    context_enter(context);
    Simulation simulation = {
        .placement = {.machine = &context->machine, .local = !collective, .settings = {.even = true}}};
    for (int k = 0; k < request.array_count; ++k)
        simulation.placement.pinned |= context_on_card(context, request.arrays[k].data);
    Call call = {.context = context,
                 .request = &request,
                 .team = &simulation.team,
                 .device = &simulation.device,
                 .job = &simulation.task.job};
    Status status = simulation_attempt(&simulation, perform, &call);
    simulation_close(&simulation);
    return (simgpu_status)status;
}

simgpu_status call_local(simgpu *context, Request request) {
    return call_until_done(context, false, request);
}

simgpu_status call_collective(simgpu *context, Request request) {
    return call_until_done(context, true, request);
}
