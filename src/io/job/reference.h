/* The ways to give an array: a dataset or attribute, a list `1,2,3`, or a reference `FILE:SELECTOR`. */
#pragma once
#include "io/job/job.h"
#include "io/tables/table.h"

COLLECTIVE Status reference_open(Job *job, const Entry *entry, const Field *spec, Array *array);

/* A table of any format. The job opens each one once. */
COLLECTIVE Status reference_table(Job *job, const char *path, Table **table);

/* Makes an array from a file the job's: it is conformed, its gaps are watched for, and start-up names it. */
LOCAL Status reference_accept(Job *job, const Field *spec, Array *array);
