/* The particles of a GADGET-style snapshot, in one file or several, as arrays. Rows are in order of type, and
 * within a type in order of file, so that the number of files changes nothing. */
#pragma once
#include "io/array.h"
#include "io/job.h"

typedef enum {
    GADGET_POSITION,
    GADGET_VELOCITY,
    GADGET_MASS,
    GADGET_ID,
    GADGET_TYPE,
    GADGET_FIELDS
} GadgetField;

typedef struct Gadget Gadget;

/* Lists what all the pieces hold, given any one of them. The job owns the snapshot. */
Status gadget_open(Job *job, hid_t file, const char *path, const Gadget **snapshot);

int64_t gadget_count(const Gadget *snapshot, int type);

/* Leaves the array as it is if no particle has velocities or ids; refuses a field that only some have. */
Status gadget_array(Job *job, const Gadget *snapshot, GadgetField field, const ArraySpec *spec, Array *array);
