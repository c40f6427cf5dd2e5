/* A job that the caller keeps open. */
#pragma once
#include "app/options.h"
#include "library/context.h"
#include "library/live/result.h"

/* What a result of a job that takes steps has: its series and parameters; also all else but the state's
 * values; or everything. */
typedef enum { BRIEF, OUTLINE, FULL, DETAILS } Detail;

struct simgpu_simulation {
    simgpu *context;
    int64_t number; /* among those of its context */
    Pool pool;      /* of the job's words and arrays */
    Pool scratch;   /* of one call */
    Options options;
    Simulation simulation;
    struct Part *parts;  /* see parts.h */
    bool inputs_on_card; /* so that it cannot be made again on a CPU */
    int64_t end_step;    /* that the job was created with */
    double end_time;     /* the same, or NaN */
    struct {
        int64_t step;
        double time;
        bool finished; /* a job that streams has */
        bool broken;   /* a step or a round failed halfway */
    } now;             /* alike on all ranks, between calls */
    uint64_t written;  /* a bit for each field that has been since the state was last examined */
    Output output;     /* into which a job streams, while `streaming` */
    bool streaming;
    bool attempted; /* the last call to finish it was not refused at once */
    Result result;
    Detail detail; /* of the result */
    bool results_on_card;
    Device card_scratch, card_results; /* views, for one call and for the result */
};

LOCAL void live_clear_scratch(simgpu_simulation *self);
/* Makes a call, once all ranks are seen to make the one of that name. The work's context is `arguments`.
 * Collective over the context's ranks, like the rest. */
COLLECTIVE simgpu_status live_call(const char *name, simgpu_simulation *self, SimulationWork *work,
                                   void *arguments);
/* Refuses a call whose ranks pass different checksums of its arguments. */
COLLECTIVE Status live_check_alike(const simgpu_simulation *self, uint64_t checksum, const char *what);
LOCAL uint64_t live_text_checksum(const char *text);
/* Within a call: renews what follows from fields that were written. */
COLLECTIVE Status live_renew(simgpu_simulation *self);
/* Within a call: makes `result` that of the present, in at least so much detail. */
COLLECTIVE Status live_make_result(simgpu_simulation *self, Detail detail);
/* On the team: adds the parameters and /run to a result, and any series and, if `full`, the state. */
COLLECTIVE Status live_write_result(simgpu_simulation *self, Output *output, bool full);
