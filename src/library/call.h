/* What every call of the library shares: a team, the caller's arrays on its device, the clock, and a second
 * try on the CPU. */
#pragma once
#include "app/roster.h"
#include "engine/fourier.h"
#include "io/resolve.h"
#include "simgpu/simgpu.h"
#include <limits.h>

/* Memory that the caller was given. */
typedef struct Loan {
    void *memory, *import; /* the second is the backend's handle, if it was imported */
    const Device *device;
    struct Loan *next;
} Loan;

struct simgpu {
    Comm world, alone;
    Options options;
    Roster roster; /* its device is the first choice */
    Device cpu;    /* open once that has failed */
    Device *device;
    double whole;

    Team ranks;  /* over `world`, once a collective call needs it; it holds the link */
    Team keeper; /* of what lasts from call to call */
    Fourier fourier;
    Loan *loans;

    const char *used;
    double seconds;
    char folder[PATH_MAX];
};

typedef struct Returning Returning;

typedef struct {
    simgpu *context;
    Device device; /* the context's, with buffers of this call's own */
    Team team;
    Job job; /* its pool lasts as long as the call */
    Returning *returning;
    bool touches_device_arrays;
    double start;
} Call;

typedef Status CallWork(Call *call, void *arguments);
/* Runs `work`, waits, and copies its results to host arrays. */
simgpu_status call_local(simgpu *context, CallWork *work, void *arguments);
simgpu_status call_collective(simgpu *context, CallWork *work, void *arguments);

/* A team on the context's device, whose buffers are its own. `device` must last as long. */
Status context_team(simgpu *context, bool collective, Device *device, Team *team);
bool context_on_card(const simgpu *context, const void *pointer);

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
