/* A job once it is understood: its workload, with parameters filled in, arrays open and a plan. */
#pragma once
#include "workloads/workload.h"

typedef struct {
    Job job; /* its pool owns the rest */
    const Workload *workload;
    Workload described; /* what `workload` points to, if the job's own code added to it */
    void *self;
    Array *arrays;
    const char *title, *note; /* or NULL */
    Plan plan;
} Task;

/* All of it must outlast the task. */
typedef struct {
    const char *input;        /* a file, or NULL */
    char *const *assignments; /* name=value */
    int assignment_count;
    const Array *arrays; /* in memory; each has its name as `origin` */
    int array_count;
} JobSource;

/* Opens the input and finds the workload. Close the job even if this fails. */
LOCAL Status task_open(Task *task, const JobSource *source);
/* Adds what the job's own code declares to the workload's tables. */
LOCAL Status task_extend(Task *task, Device *device);
/* Does that, and reads the job against the tables. */
COLLECTIVE Status task_resolve(Task *task, Device *device);

/* The parameter that gives the time to end at, if the job has that in place of a step; or NULL. */
LOCAL const Parameter *task_timed_end(const Task *task);

/* Reads every value of every array, to refuse what a run would. Each rank takes an equal part. */
LOCAL Status task_validate(const Task *task, const Comm *comm);

/* Writes the workload's name, the parameters as they now stand, and /run's versions. */
COLLECTIVE Status task_describe(const Task *task, Output *output);
/* Writes a self-contained input. */
COLLECTIVE Status task_save_input(const Task *task, Comm *comm, const char *path);
