/* One attempt at a job in a folder, and the outputs that all jobs write there. */
#pragma once
#include "app/identity.h"
#include "app/watch.h"
#include "simulation/advance.h"

typedef struct {
    const Options *options;
    Simulation *simulation;
    Task *task; /* the simulation's */
    Folder *folder;
    const Monitor *caller; /* whose `pause` may ask for a stop; or NULL */
    Identity identity;
    Watch watch;

    /* Where it goes on from, if it `resumes`: a checkpoint or, if it `extends` one, a result. */
    bool resumes, extends;
    bool cleared; /* by cleanup_before_writing */
    Path origin_path;
    Job origin;
} Run;

/* The team's. */
static inline Comm *run_comm(const Run *run) {
    return run->simulation->team.comm;
}

/* Finishes the job's identity, by which the folder knows its files.
 */
COLLECTIVE Status run_identify(Run *run, Comm *comm);
/* Whether to write a checkpoint at a safe point, and whether to stop. */
COLLECTIVE Status run_ask(Run *run, SafePoint point, Verdict *verdict);

COLLECTIVE Status run_open_output(Run *run, const char *name, Output *output);
/* These describe the file and close it. It is removed unless `status` is OK. */
COLLECTIVE Status run_close_snapshot(Run *run, Output *output, Status status);
COLLECTIVE Status run_close_checkpoint(Run *run, Output *output, Status status);
COLLECTIVE Status run_close_result(Run *run, Output *output, Status status);
