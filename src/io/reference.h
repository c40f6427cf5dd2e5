/* The ways to give an array: a dataset or attribute, a list `1,2,3`, or a reference `FILE:SELECTOR`. */
#pragma once
#include "io/array.h"
#include "io/job.h"

Status reference_open(Job *job, const Entry *entry, Array *array);
