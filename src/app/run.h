/* One attempt at a job in a folder, and the stages that the driver takes it through. */
#pragma once
#include "app/options.h"
#include "io/folder/owners.h"
#include "simulation/advance.h"

/* Times are by clock_now. */
typedef struct {
    double last_checkpoint, last_point, last_look;
    double checkpoint_seconds; /* that the last one took, or a guess */
    bool cancelled;            /* by the library's caller */
    bool bar;                  /* progress is shown as one */
    int64_t first;             /* the step or batch from which it counts, at the time `start` */
    double start, next_report;
} Watch;

typedef struct {
    const Options *options;
    Simulation *simulation;
    Task *task; /* the simulation's */
    Folder *folder;
    const Monitor *caller; /* whose `pause` may ask for a stop; or NULL */
    Pool pool;             /* outlasts the task, which a checkpoint may replace */
    const char *identity;
    bool identified; /* the identity has the arrays too */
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

/* Notes the parameters as they are after planning. */
LOCAL Status identity_begin(Run *run);
/* Adds the arrays, unless that is done, and tells the folder, which knows its files by the identity. Arrays
 * whose `digest` has not seen every row once are read now. */
COLLECTIVE Status identity_finish(Run *run, Comm *comm);
/* Refuses a file that another job wrote. Once that has `finished`, the plan's amendable array counts too. */
LOCAL Status identity_compare(const Run *run, Job *file, bool finished);

/* Call it before anything else, since SIGUSR1 would otherwise end the process. */
LOCAL void watch_catch_signals(void);
/* For an action that has nothing to keep, signals end the process as usual. */
LOCAL void watch_release_signals(void);
LOCAL void watch_start_progress(Watch *watch, int64_t first);

typedef struct {
    bool checkpoint;
    const char *stop; /* why, or NULL to go on */
} Verdict;

/* Call it at every safe point. It shows the progress too. */
COLLECTIVE Status watch_ask(Run *run, SafePoint point, Verdict *verdict);

COLLECTIVE Status run_open_output(Run *run, const char *name, Output *output);
/* These describe the file and close it. It is removed unless `status` is OK. */
COLLECTIVE Status run_close_snapshot(Run *run, Output *output, Status status);
COLLECTIVE Status run_close_checkpoint(Run *run, Output *output, Status status);
COLLECTIVE Status run_close_result(Run *run, Output *output, Status status);

/* Refuses a folder with a file in the job's way, or with results that no option gives up. For one rank. */
LOCAL Status cleanup_check(Run *run);

/* Before the job first writes, and unless it goes on from a checkpoint: sets an earlier job's output aside,
 * or removes this one's own. Collective over the team. */
COLLECTIVE Status cleanup_before_writing(Run *run);

/* Once the result stands, removes the checkpoints, the journal and what was set aside. For one rank, like the
 * next. */
LOCAL Status cleanup_finish(const Folder *folder);
/* Removes the job's frames and snapshots that come after its present step. */
LOCAL Status cleanup_later_steps(const Run *run);

/* Sets the run's `origin` to the newest sound checkpoint, if there is one, or sets `*finished`. */
COLLECTIVE Status resume_find(Run *run, bool *finished);
/* If one was found, makes the task go on from it. A task that takes steps is replaced by the one which that
 * file is. */
COLLECTIVE Status resume_take_up(Run *run, bool *finished);

/* These run a loaded job to its end. They are collective over the team. */
COLLECTIVE Status run_steps(Run *run);
COLLECTIVE Status run_batches(Run *run);
