/* The times at which steps end: whole steps from the epoch, the snapshot_times between those, and t_end. */
#pragma once
#include "workloads/nbody/config.h"

typedef struct {
    int64_t count;
    double dt; /* with the sign of time's direction */
    bool finish;
    double from, to; /* a comoving run takes one step at a time, between these scale factors */
} Steps;

/* Settles `steps` and the epoch: from the job, or from the config's `t_end` and `steps` as they are. */
LOCAL Status nbody_settle_time(NbodyConfig *config, Job *job);
LOCAL Status nbody_settle_end(NbodyConfig *config);
LOCAL double nbody_time_at(const NbodyConfig *config, int64_t step);

/* As many of the next `most` steps as are alike. One that is `cut` short comes alone. */
LOCAL Steps nbody_next_steps(const NbodyConfig *config, int64_t step, int64_t most, bool *cut);
