/* The ways to give an array: a dataset or attribute, a list `1,2,3`, or a reference `FILE:SELECTOR`. */
#pragma once
#include "io/array.h"
#include "io/job.h"

/* Opens arrays[which]. Those before it lend a table that they have scanned already. */
Status reference_open(Job *job, const Entry *entry, const ArraySpec *spec, Array *arrays, int which);
