/* Moving values of a flat array between a file and the device, beside the device's queued work. A courier may
 * work on any thread, but on one job at a time. */
#pragma once
#include "device/device.h"
#include "io/output.h"

typedef struct {
    const Device *device;
    Precision precision;
    int parts; /* of a value on the device */
    char *staging;
} Courier;

static inline Runs one_run(int64_t first, int64_t count) {
    return (Runs){first, count, 0, 1};
}

/* The device owns the memory. */
Status courier_create(Courier *courier, Device *device, Precision precision, int parts);

/* On the device the runs lie end to end. A real array gets imaginary parts of 0 if the courier has two parts.
 */
Status courier_load(const Courier *courier, const Array *array, Runs runs, void *to);

/* A real dataset takes the real parts. The pass that refuses values which overflowed also multiplies by
 * `factor`. */
Status courier_store(const Courier *courier, const OutputArray *array, Runs runs, const void *from,
                     double factor);
