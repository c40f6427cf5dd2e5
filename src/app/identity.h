/* What makes a job the same job: a line `name=value` for each parameter, with a checksum for each array and
 * long text. Outputs hold it as /run `job`, so that --resume can tell, and name the difference. */
#pragma once
#include "simulation/task.h"

typedef struct {
    char *text;
    size_t length;
    FILE *lines;        /* open until the arrays are added */
    const char *chosen; /* see Plan */
} Identity;

/* Notes the parameters as they are after planning. Close it even if this fails. */
LOCAL Status identity_begin(Identity *identity, const Task *task);
/* Adds the arrays, unless that is done. Those whose `digest` has not seen every row once are read now. */
COLLECTIVE Status identity_finish(Identity *identity, const Workload *workload, Array *arrays, Comm *comm);
LOCAL void identity_close(Identity *identity);

/* Refuses a file that another job wrote. */
LOCAL Status identity_compare(const Identity *identity, Job *file);
