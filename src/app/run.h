/* One attempt at a planned job, on its team, and what the two kinds of loop share. */
#pragma once
#include "app/identity.h"
#include "app/report.h"
#include "app/task.h"
#include "app/watch.h"

typedef struct {
    const Options *options;
    Task *task;
    Roster *roster;
    Folder *folder;
    Identity identity;
    Team team;
    bool linked;
    Timing timing;
    Watch watch;

    /* Where it goes on from, if it `resumes`: a checkpoint or, if it `extends` one, a result. */
    bool resumes, extends;
    bool cleared; /* by cleanup_before_writing */
    Path origin_path;
    Job origin;
} Run;

/* Collective over the team, like all that follows but the spans. */
Status run_job(Run *run);

/* The loop of a workload that takes steps (stepping.c), and of one that goes through batches (streaming.c).
 */
Status run_steps(Run *run);
Status run_batches(Run *run);

Status run_open_output(Run *run, const char *name, Output *output);
/* Finishes the job's identity, by which the folder knows its files. */
Status run_identify(Run *run, Comm *comm);
/* These describe the file and close it. It is removed unless `status` is OK. */
Status run_close_snapshot(Run *run, Output *output, Status status);
Status run_close_checkpoint(Run *run, Output *output, Status status);
Status run_close_result(Run *run, Output *output, Status status);

/* A stretch of one rank's time, which is also a range for profilers. */
typedef struct {
    double start, exchanged;
} Span;

Span span_begin(Run *run, const char *name);
/* Exchanges during a span of computing are booked apart. Passes `status` on. */
Status span_end(Run *run, Span span, Phase phase, Status status);
