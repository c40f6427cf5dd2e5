/* When a stepping workload ends, and when it records. */
#pragma once
#include "base/parameter.h"

typedef struct {
    int64_t step, steps, series_every, snapshot_every, frame_every;
    /* In place of `snapshot_every`: the step of each snapshot, which is −1 if it is past and INT64_MAX if it
     * will not come. */
    int listed;
    int64_t listed_steps[LIST_CAPACITY];
} Schedule;

/* The rows for a workload's parameter table, but for `steps`, whose help is the workload's own. */
/* clang-format off */
#define SCHEDULE_PARAMETERS(Config, default_series_every)                                                    \
    {PARAMETER_AS("step", Config, schedule.step), .fallback = "0", .range = "[0, 1e15]",                         \
     .help = "The step that the input is at."},                                                              \
    {PARAMETER_AS("series_every", Config, schedule.series_every), .fallback = (default_series_every),            \
     .range = "[0, inf)", .help = "Steps between rows of the series; 0 for the first and last only."},       \
    {PARAMETER_AS("snapshot_every", Config, schedule.snapshot_every), .fallback = "0", .range = "[0, inf)",      \
     .help = "Steps between snapshots; 0 for none."},                                                        \
    {PARAMETER_AS("frame_every", Config, schedule.frame_every), .fallback = "0", .range = "[0, inf)",            \
     .help = "Steps between pictures; 0 for none."}
/* clang-format on */

static inline bool schedule_due(int64_t every, int64_t step) {
    return every && step % every == 0;
}

/* The number of the snapshot that is due, or −1. */
LOCAL int64_t schedule_snapshot(const Schedule *schedule);

static inline bool schedule_records(const Schedule *schedule) {
    return schedule->step == schedule->steps || schedule_due(schedule->series_every, schedule->step) ||
           schedule_snapshot(schedule) >= 0 || schedule_due(schedule->frame_every, schedule->step);
}

/* How many steps there are until something is recorded or the run ends. */
LOCAL int64_t schedule_steps_to_event(const Schedule *schedule);

/* Without `steps`, the run ends where it starts. */
LOCAL Status schedule_settle(Schedule *schedule);
