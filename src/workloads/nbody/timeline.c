#include "workloads/nbody/timeline.h"
#include "math/portable.h"
#include "workloads/nbody/cosmos/expansion.h"
#include <inttypes.h>
#include <stdlib.h>

/* So that whole steps can end today exactly. */
static double time_of_whole(const NbodyConfig *config, int64_t steps) {
    if (!steps) return config->epoch_time;
    if (!config->expands) return config->epoch_time + (double)steps * nbody_step(config);
    double scale = config->epoch_time * exp((double)steps * nbody_step(config));
    return fabs(scale - 1) < 1e-12 ? 1 : scale;
}

static double steps_from_epoch(const NbodyConfig *config, double time) {
    if (time == config->epoch_time) return 0;
    return (config->expands ? log(time / config->epoch_time) : time - config->epoch_time) /
           nbody_step(config);
}

/* The end of a step, with how many of those up to it lie between two whole steps. */
typedef struct {
    int64_t step, between;
    bool whole;
} Mark;

static Mark mark_after(const NbodyConfig *config, double time, int64_t between) {
    double away = steps_from_epoch(config, time);
    if (!(away >= -1e-6 && away <= 2e15))
        return (Mark){.step = away < 0 ? -1 : INT64_MAX, .between = between, .whole = true};
    bool whole =
        !away || fabs(away - round(away)) <= 1e-6 + (config->expands ? 0 : 1e-15 * fabs(time / config->dt));
    return (Mark){.step = config->epoch_step + between + llround(whole ? away : ceil(away)),
                  .between = between + !whole,
                  .whole = whole};
}

/* The index of the snapshot time that comes k-th. */
static int in_turn(const NbodyConfig *config, int k) {
    return config->backwards ? config->snapshot_times.count - 1 - k : k;
}

static void mark_snapshots(const NbodyConfig *config, Mark marks[LIST_CAPACITY]) {
    for (int k = 0; k < config->snapshot_times.count; ++k)
        marks[k] = mark_after(config, config->snapshot_times.values[in_turn(config, k)],
                              k ? marks[k - 1].between : 0);
}

double nbody_time_at(const NbodyConfig *config, int64_t step) {
    if (step == config->schedule.steps && !isnan(config->end_time)) return config->end_time;
    Mark marks[LIST_CAPACITY];
    int64_t between = 0;
    mark_snapshots(config, marks);
    for (int k = 0; k < config->snapshot_times.count && marks[k].step <= step && step != config->epoch_step;
         ++k) {
        if (marks[k].step == step) return config->snapshot_times.values[in_turn(config, k)];
        between = marks[k].between;
    }
    return time_of_whole(config, step - config->epoch_step - between);
}

Steps nbody_next_steps(const NbodyConfig *config, int64_t step, int64_t most, bool *cut) {
    Steps next = {.count = 1, .from = nbody_time_at(config, step), .to = nbody_time_at(config, step + 1)};
    Mark marks[LIST_CAPACITY];
    mark_snapshots(config, marks);
    if (!isnan(config->end_time)) most = smaller(most, config->schedule.steps - 1 - step);
    for (int k = 0; k < config->snapshot_times.count; ++k)
        if (!marks[k].whole && marks[k].step >= step) most = smaller(most, marks[k].step - 1 - step);
    *cut = most < 1 && !config->expands;
    next.dt = config->expands ? log(next.to / next.from) : *cut ? next.to - next.from : nbody_step(config);
    if (!config->expands && !*cut) next.count = most;
    return next;
}

static Status refuse_direction(const NbodyConfig *config) {
    return FAIL(BAD_INPUT,
                "t_end=%s is %s the input's time=%s; t_end is absolute, and going there takes backwards=%s",
                label_number(config->t_end).text, config->backwards ? "after" : "before",
                label_number(config->time).text, config->backwards ? "false" : "true");
}

static bool comes_before(const NbodyConfig *config, double time, double other) {
    return config->backwards ? time > other : time < other;
}

static Status steps_to_t_end(NbodyConfig *config) {
    Schedule *schedule = &config->schedule;
    Mark marks[LIST_CAPACITY];
    Label t_end = label_number(config->t_end);
    int64_t between = 0;
    mark_snapshots(config, marks);
    for (int k = 0; k < config->snapshot_times.count; ++k)
        if (comes_before(config, config->snapshot_times.values[in_turn(config, k)], config->t_end))
            between = marks[k].between;
    Mark end = config->t_end == config->time ? (Mark){.step = schedule->step, .whole = true}
                                             : mark_after(config, config->t_end, between);
    if (end.step < schedule->step || (!end.whole && comes_before(config, config->t_end, config->time)))
        return refuse_direction(config);
    if (end.step - schedule->step > INT64_C(1000000000000000))
        return FAIL(BAD_INPUT, "t_end=%s is more than 1e15 steps away; raise dt", t_end.text);
    if (schedule->steps != NO_INTEGER && schedule->steps != end.step)
        return FAIL(BAD_INPUT,
                    "steps=%" PRId64 " and t_end=%s, which is step %" PRId64 ", disagree; give one of them",
                    schedule->steps, t_end.text, end.step);
    schedule->steps = end.step;
    if (!end.whole && nbody_time_at(config, end.step) != config->t_end) config->end_time = config->t_end;
    return OK;
}

static Status schedule_snapshots(NbodyConfig *config) {
    Schedule *schedule = &config->schedule;
    Mark marks[LIST_CAPACITY];
    mark_snapshots(config, marks);
    schedule->listed = config->snapshot_times.count;
    for (int k = 0; k < schedule->listed; ++k) {
        int64_t step = marks[k].step;
        schedule->listed_steps[in_turn(config, k)] =
            step == schedule->steps && !isnan(config->end_time) ? INT64_MAX : step;
        if (k && step == marks[k - 1].step && step >= 0 && step < INT64_MAX)
            return FAIL(BAD_INPUT, "snapshot_times has %s twice, to a millionth of a step; keep one",
                        label_number(config->snapshot_times.values[in_turn(config, k)]).text);
    }
    return OK;
}

static Status check_scale_factors(const NbodyConfig *config) {
    double last = nbody_time_at(config, config->schedule.steps), greatest = fmax(fmax(config->time, last), 1);
    if (!(last >= 1e-12 && greatest <= 1e12))
        return FAIL(BAD_INPUT, "the run would end at the scale factor %g; it must be from 1e-12 to 1e12",
                    last);
    if (expansion_reaches(&(Expansion){.matter = config->omega_matter, .lambda = config->omega_lambda},
                          greatest))
        return OK;
    return FAIL(
        BAD_INPUT,
        "with omega_matter=%g and omega_lambda=%g, space does not expand all the way to the scale factor %g",
        config->omega_matter, config->omega_lambda, greatest);
}

Status nbody_settle_end(NbodyConfig *config) {
    Schedule *schedule = &config->schedule;
    config->end_time = NAN;
    if (config->expands && config->t_end <= 0)
        return FAIL(BAD_INPUT, "t_end=%g: in a comoving run it is a scale factor, above 0; today's is 1",
                    config->t_end);
    if (isnan(config->dt) && comes_before(config, config->t_end, config->time))
        return refuse_direction(config);
    if (nbody_moves(config) && isnan(config->dt))
        return FAIL(BAD_INPUT, "dt is needed to take steps; give the length of one, such as dt=0.001");
    if (nbody_time_at(config, schedule->step) != config->time) {
        config->epoch_time = config->time;
        config->epoch_step = schedule->step;
    }
    if (!isnan(config->t_end)) TRY(steps_to_t_end(config));
    TRY(schedule_settle(schedule));
    TRY(schedule_snapshots(config));
    return config->expands ? check_scale_factors(config) : OK;
}

static Status check_snapshot_times(NbodyConfig *config, const Job *job) {
    List *times = &config->snapshot_times;
    if (job_has_argument(job, "snapshot_every") != job_has_argument(job, "snapshot_times")) {
        if (job_has_argument(job, "snapshot_times"))
            config->schedule.snapshot_every = 0;
        else
            times->count = 0;
    }
    if (times->count && config->schedule.snapshot_every)
        return FAIL(BAD_INPUT, "snapshot_times and snapshot_every both give the snapshots; keep one");
    if (config->backwards) qsort(times->values, times->count, sizeof *times->values, ascending);
    for (int k = 0; k < times->count; ++k) {
        if (k && !(times->values[k] > times->values[k - 1]))
            return FAIL(BAD_INPUT, "snapshot_times has %g after %g; the times must rise%s", times->values[k],
                        times->values[k - 1],
                        config->expands ? ", and are scale factors, not redshifts" : "");
        if (config->expands && times->values[k] <= 0)
            return FAIL(BAD_INPUT, "snapshot_times has %g; in a comoving run they are scale factors, above 0",
                        times->values[k]);
    }
    return OK;
}

static Status warn_of_missed_snapshots(const NbodyConfig *config, Job *job) {
    const Schedule *schedule = &config->schedule;
    if (config->open_ended || (job->ours && !job_has_argument(job, "snapshot_times"))) return OK;
    for (int k = 0; k < schedule->listed; ++k)
        if (schedule->listed_steps[k] < schedule->step || schedule->listed_steps[k] > schedule->steps)
            return job_warn(job, "snapshot_times has %g, but the run goes from %g to %g",
                            config->snapshot_times.values[k], config->time,
                            nbody_time_at(config, schedule->steps));
    return OK;
}

/* A file from a run with a short last step has that run's end, which holds until the job gives another. */
Status nbody_settle_time(NbodyConfig *config, Job *job) {
    const Schedule *schedule = &config->schedule;
    if (isnan(config->t_end) && !job_has_argument(job, "steps") && !job_has_argument(job, "dt") &&
        !job_has_argument(job, "time") && !job_has_argument(job, "backwards") &&
        schedule->steps > schedule->step)
        config->t_end = config->end_time;
    TRY(check_snapshot_times(config, job));
    TRY(nbody_settle_end(config));
    TRY(warn_of_missed_snapshots(config, job));
    if (isnan(config->end_time)) return OK;
    return job_remark(job, "The last step is shortened to %.6g, to end at t_end=%s.",
                      fabs(nbody_next_steps(config, schedule->steps - 1, 1, &(bool){0}).dt),
                      label_number(config->t_end).text);
}
