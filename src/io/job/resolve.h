/* Reading a job's names against a workload's tables. */
#pragma once
#include "base/parameter.h"
#include "io/job/job.h"

/* The names that every job may have beside its workload's. */
#define JOB_TEXTS "workload|title|note"

/* Fills `config` from the job and the defaults, and passes over other names and those that yield. */
LOCAL Status resolve_known(Job *job, const Parameter *parameters, void *config);
/* Refuses unknown names, and fills `config` from the job and the defaults. */
LOCAL Status resolve_parameters(Job *job, const Parameter *parameters, const Field *specs, void *config);

/* Opens the arrays that the job gives, into `arrays`, which runs parallel to `specs`. Reads no values. */
COLLECTIVE Status resolve_arrays(Job *job, const Field *specs, Array *arrays);

/* The error for an array that is needed and absent. `remedy` may add other ways to supply it. */
LOCAL Status resolve_missing(const Job *job, const Field *spec, const char *remedy);
