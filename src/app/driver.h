/* From a command line to a finished job. */
#pragma once
#include "app/options.h"
#include "io/folder/folder.h"
#include "simulation/advance.h"

typedef struct {
    Path folder;         /* empty unless the job finished or stopped in one */
    const char *backend; /* that this rank ended on, or NULL */
    double seconds;      /* that it computed */
} Outcome;

/* Runs, checks or saves the job. `start` is when the program began, by clock_now. `caller` is as in Run. */
COLLECTIVE Status driver_run(const Options *options, MPI_Comm ranks, double start, const Monitor *caller,
                             Outcome *outcome);
