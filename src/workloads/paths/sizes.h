/* How a rank's memory is divided among a round's work, integrals and stored paths. */
#pragma once
#include "api/paths.h"
#include "base/status.h"

typedef struct {
    int64_t slots;            /* see PathNeeds */
    int64_t storing, summing; /* chunks in a round of each sort */
    int buffers;              /* for stored paths: 2 if they are written while the next are drawn */
    int64_t work_bytes, buffer_bytes, integral_bytes;
} RoundSizes;

LOCAL int64_t chunks_holding(const PathModel *model, int64_t paths);

/* `pace` is how many samples a round should have at most. */
LOCAL RoundSizes round_sizes(const PathModel *model, int64_t keep, PathNeeds needs, double pace, double share,
                             double budget);
