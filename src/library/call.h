/* A call on the caller's own arrays: a simulation with no job, whose ranks are already divided. */
#pragma once
#include "library/context.h"

typedef struct Returning Returning;

typedef struct {
    simgpu *context;
    const struct Request *request;
    Team *team; /* the simulation's, like the next two */
    Device *device;
    Job *job; /* its pool lasts as long as the call */
    Returning *returning;
    double start;
} Call;

typedef Status CallWork(Call *call, void *arguments);

/* What a call does. If any of its arrays is on the card, it runs there or not at all. */
typedef struct Request {
    CallWork *work;
    void *arguments;
    const simgpu_array *arrays;
    int array_count;
} Request;
#define REQUEST(function, given, ...)                   \
    ((Request){.work = (function),                      \
               .arguments = (given),                    \
               .arrays = (simgpu_array[]){__VA_ARGS__}, \
               .array_count = sizeof((simgpu_array[]){__VA_ARGS__}) / sizeof(simgpu_array)})

/* Does the work, waits, and copies its results to host arrays. */
LOCAL simgpu_status call_local(simgpu *context, Request request);
COLLECTIVE simgpu_status call_collective(simgpu *context, Request request);

typedef enum { READS = 1, WRITES = 2, OPTIONAL = 4 } Access;

/* Refuses an array of another size or type. `count` is a double, so that a product of sizes cannot overflow.
 */
LOCAL Status array_require(simgpu_array array, const char *name, simgpu_type type, double count);
/* The same, for a call that takes integers too. */
LOCAL Status array_check(simgpu_array array, const char *name, simgpu_type type, double count);
static inline bool array_left_out(simgpu_array array) {
    return !array.data && !array.count;
}

/* Checks an array, and points `*pointer` at it on the device: itself if it is there, and else a copy. */
LOCAL Status call_take(Call *call, simgpu_array array, const char *name, simgpu_type type, double count,
                       int access, void *pointer);
/* The same for reading it on the host. The call's pool owns any copy. */
LOCAL Status call_take_on_host(Call *call, simgpu_array array, void *pointer);

/* Makes settings a job's assignments, in the pool. Any name in `refused`, as "a|b", is an error. */
LOCAL Status call_split_settings(Pool *pool, const char *settings, const char *refused, JobSource *source);
/* That, and fills `config` from them and the table's defaults. */
LOCAL Status call_settings(Job *job, const char *settings, const Parameter *parameters, const char *refused,
                           void *config);

/* Call it between taking the arrays and computing. */
LOCAL Status call_start_clock(Call *call);
