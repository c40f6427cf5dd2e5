/* Running a planned job on its team, and what the two kinds of loop share. */
#pragma once
#include "app/report.h"
#include "app/task.h"
#include "io/folder.h"

typedef struct {
    Task *task;
    Roster *roster;
    Team team;
    bool linked;
    FolderChoice choice;
    Timing timing;
    Path folder;
    bool made_folder;
} Run;

/* Collective over the team, like all that follows but the spans. */
Status run_job(Run *run);

/* The loop of a workload that takes steps (stepping.c), and of one that goes through batches (streaming.c).
 */
Status run_steps(Run *run);
Status run_batches(Run *run);

/* Makes the output folder. Clear it only once the input is known to be sound. */
Status run_claim_folder(Run *run);
Status run_open_output(Run *run, const char *name, Output *output);
/* Adds the parameters and /run to the result, and closes it. It is removed unless `status` is OK. */
Status run_close_result(Run *run, Output *output, Status status);

/* A stretch of one rank's time, which is also a range for profilers. */
typedef struct {
    double start, exchanged;
} Span;

Span span_begin(Run *run, const char *name);
/* Exchanges during a span of computing are booked apart. Passes `status` on. */
Status span_end(Run *run, Span span, Phase phase, Status status);
