/* The loop of a workload whose items pass through the device in batches, straight into the result. */
#include "base/worker.h"
#include "simulation/advance.h"

Status simulation_solve(Simulation *self, const Monitor *monitor) {
    const Streaming *streaming = self->task.workload->streaming;
    while (streaming->solve && !self->solved) {
        SafePoint point = {0};
        Span span = span_begin(self, "solve");
        TRY(span_end(self, span, PHASE_COMPUTE,
                     streaming->solve(self->task.self, &self->solved, &point.gained)));
        self->timing.unrated += timing_seconds(&self->timing);
        if (monitor->pause && (!self->solved || self->task.plan.work > 0))
            TRY(monitor->pause(monitor->context, point));
    }
    return OK;
}

Status simulation_begin_result(Simulation *self, Output *result) {
    self->result = result;
    TRY(self->task.workload->streaming->begin(self->task.self, result, &self->rounds));
    self->rounds.overlap &= !result->card && !self->placement.pinned; /* arrays on the card take the stream */
    return OK;
}

Status simulation_flush(Simulation *self) {
    while (self->stored < self->computed)
        TRY(self->task.workload->streaming->store(self->task.self, self->stored++));
    return OK;
}

static Status take_round(Simulation *self) {
    const Streaming *streaming = self->task.workload->streaming;
    void *state = self->task.self;
    int64_t round = self->computed++;
    bool loaded = self->rounds.overlap && round > 0,
         followed = self->rounds.overlap && round + 1 < self->rounds.count;
    assert(self->stored + 1 >= round);
    Span span = span_begin(self, "load");
    /* The agreement keeps a wait for another rank's files out of the rate. */
    Status status =
        comm_agree(self->team.comm, loaded || !streaming->load ? OK : streaming->load(state, round));
    TRY(span_end(self, span, PHASE_FILES, status));

    Worker loading = {0}, storing = {0};
    if (followed && streaming->load) worker_start(&loading, streaming->load, state, round + 1);
    if (self->stored < round) worker_start(&storing, streaming->store, state, self->stored++);
    span = span_begin(self, "compute");
    status = span_end(self, span, PHASE_COMPUTE, streaming->compute(state, round));

    span = span_begin(self, "store");
    status = worker_join(&storing, worker_join(&loading, status));
    return span_end(self, span, PHASE_FILES, status == OK && !followed ? simulation_flush(self) : status);
}

Status simulation_stream(Simulation *self, const Monitor *monitor) {
    const Task *task = &self->task;
    while (self->computed < self->rounds.count) {
        TRY(take_round(self));
        self->timing.work = task->plan.work * ((double)self->computed / (double)self->rounds.count);
        if (monitor->pause && self->computed < self->rounds.count)
            TRY(monitor->pause(
                monitor->context,
                (SafePoint){.done = self->computed, .total = self->rounds.count, .gained = true}));
    }
    Span span = span_begin(self, "result");
    return span_end(self, span, PHASE_FILES,
                    task->workload->save ? task->workload->save(task->self, self->result) : OK);
}
