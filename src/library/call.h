/* What every call of the library shares: a team, the caller's arrays on its device, the clock, and a second
 * try on the CPU. */
#pragma once
#include "app/roster.h"
#include "engine/fourier.h"
#include "io/job/resolve.h"
#include "simgpu/simgpu.h"
#include <limits.h>

/* Memory that the caller was given. */
typedef struct Allocation {
    void *memory, *import; /* the second is the backend's handle, if it was imported */
    const Device *device;
    struct Allocation *next;
} Allocation;

struct simgpu {
    Comm world, alone;
    Options options;
    Roster roster; /* its device is the first choice */
    Device cpu;    /* open once that has failed */
    Device *device;
    double share;
    void *queue; /* the caller's stream */

    Team ranks;      /* over `world`, once a collective call needs it; it holds the link */
    Device of_ranks; /* so that closing that team frees nothing of the next one's */
    Team keeper;     /* of what lasts from call to call */
    Fourier fourier;
    Allocation *allocations;

    const char *used;
    double seconds;
    char folder[PATH_MAX];
};

/* Makes its card the thread's current one, which the caller may have changed. */
void context_enter(const simgpu *context);

typedef struct Returning Returning;

typedef struct {
    simgpu *context;
    const Device *chosen;
    Device device; /* the same, with buffers of this call's own */
    Team team;
    Job job; /* its pool lasts as long as the call */
    Returning *returning;
    double start;
} Call;

typedef Status CallWork(Call *call, void *arguments);

/* What a call does. If any of its arrays is on the card, it runs there or not at all. */
typedef struct {
    CallWork *work;
    void *arguments;
    const simgpu_array *arrays;
    int array_count;
} Request;
#define REQUEST(work, arguments, ...)                          \
    ((Request){work, arguments, (simgpu_array[]){__VA_ARGS__}, \
               sizeof((simgpu_array[]){__VA_ARGS__}) / sizeof(simgpu_array)})

/* Does the work, waits, and copies its results to host arrays. */
simgpu_status call_local(simgpu *context, Request request);
simgpu_status call_collective(simgpu *context, Request request);

/* A team on the call's device, whose buffers are its own. `device` must last as long. */
Status call_team(const Call *call, bool collective, Device *device, Team *team);

static inline simgpu_status refuse_null(const char *what) {
    return (simgpu_status)FAIL(BAD_INPUT, "%s is NULL", what);
}

typedef enum { READS = 1, WRITES = 2, OPTIONAL = 4 } Access;

/* Refuses an array of another size or type. `count` is a double, so that a product of sizes cannot overflow.
 */
Status array_require(simgpu_array array, const char *name, simgpu_type type, double count);
static inline bool array_left_out(simgpu_array array) {
    return !array.data && !array.count;
}

/* Checks an array, and points `*pointer` at it on the device: itself if it is there, and else a copy. */
Status call_take(Call *call, simgpu_array array, const char *name, simgpu_type type, double count, int access,
                 void *pointer);
/* The same for reading it on the host. The call's pool owns any copy. */
Status call_take_on_host(Call *call, simgpu_array array, void *pointer);

/* Fills `config` from settings and the table's defaults. Any name in `refused`, as "a|b", is an error. */
Status call_settings(Job *job, const char *settings, const Parameter *parameters, const char *refused,
                     void *config);

/* Call it between taking the arrays and computing. */
Status call_start_clock(Call *call);
