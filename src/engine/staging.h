/* Moving values of a flat array between a file and the device, beside the device's queued work. A Staging may
 * work on any thread, but on one job at a time. Arrays that are on the card stay there, and take the stream.
 */
#pragma once
#include "io/hdf5/output.h"

typedef struct {
    Team *team;
    Precision precision;
    int parts; /* of a value on the device */
    char *buffer;
} Staging;

/* The device owns the memory. */
LOCAL Status staging_create(Staging *staging, Team *team, Precision precision, int parts);

/* On the device the runs lie end to end. A real array gets imaginary parts of 0 if the staging has two parts.
 */
LOCAL Status staging_load(const Staging *staging, const Array *array, Runs runs, void *to);

/* A real dataset takes the real parts. The pass that refuses values which overflowed also multiplies by
 * `factor`. */
LOCAL Status staging_store(const Staging *staging, const OutputArray *array, Runs runs, const void *from,
                           double factor);
