/* When to write a checkpoint, and when to stop: by the clock, by a signal, or by a file named STOP. */
#pragma once
#include "app/options.h"
#include "io/folder/folder.h"

/* Call it before anything else, since SIGUSR1 would otherwise end the process. */
LOCAL void watch_catch_signals(void);
/* For an action that has nothing to keep, signals end the process as usual. */
LOCAL void watch_release_signals(void);

/* Times are by clock_now. */
typedef struct {
    double interval /* or NaN, to follow the cost */, deadline;
    double last_checkpoint, last_point, last_look;
    double checkpoint_seconds; /* that the last one took, or a guess */
    bool cancelled;            /* by the library's caller */
} Watch;

LOCAL Watch watch_start(const Options *options, double program_start, double checkpoint_seconds);

/* Seconds between checkpoints. By default they cost under 1% of the run, but are from 10 s to 10 minutes
 * apart. */
LOCAL double watch_interval(const Watch *watch);

typedef struct {
    bool checkpoint;
    const char *stop; /* why, or NULL to go on */
} Verdict;

/* Call it at every safe point. */
COLLECTIVE Status watch_ask(Watch *watch, Folder *folder, Comm *comm, Verdict *verdict);
/* Call it after acting on a verdict of `checkpoint`. */
LOCAL void watch_note_checkpoint(Watch *watch);
