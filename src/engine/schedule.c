#include "engine/schedule.h"
#include "math/portable.h"
#include <inttypes.h>

static int64_t steps_until(int64_t every, int64_t step) {
    return every ? every - step % every : INT64_MAX;
}

int64_t schedule_snapshot(const Schedule *schedule) {
    for (int k = 0; k < schedule->listed; ++k)
        if (schedule->listed_steps[k] == schedule->step) return k;
    return schedule_due(schedule->snapshot_every, schedule->step) ? schedule->step / schedule->snapshot_every
                                                                  : -1;
}

int64_t schedule_steps_to_event(const Schedule *schedule) {
    int64_t to_record = smaller(steps_until(schedule->series_every, schedule->step),
                                steps_until(schedule->snapshot_every, schedule->step));
    for (int k = 0; k < schedule->listed; ++k)
        if (schedule->listed_steps[k] > schedule->step)
            to_record = smaller(to_record, schedule->listed_steps[k] - schedule->step);
    return smaller(smaller(to_record, steps_until(schedule->frame_every, schedule->step)),
                   schedule->steps - schedule->step);
}

Status schedule_settle(Schedule *schedule) {
    if (schedule->steps == NO_INTEGER) schedule->steps = schedule->step;
    if (schedule->steps >= schedule->step) return OK;
    return FAIL(BAD_INPUT,
                "steps=%" PRId64 " is below the input's step=%" PRId64
                "; steps counts from 0, so give the step to end at",
                schedule->steps, schedule->step);
}
