/* From a command line to a finished job. */
#pragma once
#include "app/options.h"
#include "io/folder/folder.h"

/* Start it zeroed. */
typedef struct {
    Path folder;         /* empty unless the job finished or stopped in one */
    const char *backend; /* that this rank ended on */
    double seconds;      /* that it computed */
} Outcome;

/* Runs, checks or saves the job. `start` is when the program began, by clock_now. Collective. */
Status driver_run(const Options *options, Comm *world, double start, Outcome *outcome);
