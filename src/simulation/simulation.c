#include "simulation/simulation.h"
#include "base/clock.h"
#include <omp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char last_words[MESSAGE_LIMIT + 128];

static void give_up(UNUSED int number) {
    ssize_t written = write(STDERR_FILENO, last_words, strlen(last_words));
    (void)written;
    _exit(FAILED);
}

/* Clean-up can hang after a GPU's fault. This ends the process unless it is called with NULL within a minute.
 */
static void watchdog_set(const char *message) {
    if (message) {
        snprintf(last_words, sizeof last_words,
                 "simgpu-mpi: error: %s; the GPU then hung, so go on with --resume\n", message);
        signal(SIGALRM, give_up);
    }
    alarm(message ? COMM_PATIENCE : 0);
}

/* A failure's verdict sticks until here. Exchanges that a failed rank never joined must be cancelled before
 * any memory is freed. */
static void forget_failure(Simulation *self, Status status) {
    bool unmatched = status == FAILED || self->team_failed;
    self->team_failed = false;
    self->world->verdict = self->working.verdict = OK;
    if (self->placement.local || comm_reduce(self->world, &unmatched, 1, MPI_C_BOOL, MPI_LOR) != OK ||
        !unmatched)
        return;
    if (status == FAILED && self->linked && self->placement.machine->settings.owns_process)
        watchdog_set(status_message());
    machine_leave_link(self->placement.machine, true);
    self->team.link = NULL;
    self->team.queued = 0;
}

static bool can_try_again(Simulation *self) {
    Machine *machine = self->placement.machine;
    const char *fault = device_fault(&self->device);
    enum { FAULT, STUCK, FLAGS };
    bool flags[FLAGS] = {fault,
                         fault && (self->placement.pinned || machine->settings.backend == BACKEND_CUDA ||
                                   machine_fall_back(machine, fault) != OK)};
    self->device.refused = self->device.over_budget = false;
    return comm_reduce(self->world, flags, FLAGS, MPI_C_BOOL, MPI_LOR) == OK && flags[FAULT] && !flags[STUCK];
}

static Status attempt_once(Simulation *self, SimulationWork *work, void *context) {
    Machine *machine = self->placement.machine;
    if (!self->world) self->device = machine_device(machine, self->placement.pinned);
    self->world = self->placement.local ? &machine->alone : &machine->world;
    int threads = omp_get_max_threads();
    omp_set_num_threads(self->device.threads);
    Status status = comm_agree(self->world, work(self, context));
    omp_set_num_threads(threads);
    if (status != OK) forget_failure(self, status);
    return status;
}

Status simulation_attempt(Simulation *self, SimulationWork *work, void *context) {
    Status status = attempt_once(self, work, context);
    while (status == FAILED && can_try_again(self)) {
        char cause[MESSAGE_LIMIT];
        snprintf(cause, sizeof cause, "%s", status_message());
        simulation_close(self);
        if (self->placement.settings.transport == TRANSPORT_NCCL)
            self->placement.settings.transport = TRANSPORT_AUTO;
        status = attempt_once(self, work, context);
        if (status == BAD_INPUT) return FAIL(FAILED, "%s; and without that GPU, %s", cause, status_message());
    }
    return status;
}

/* The device's buffers point into the task and the teams. */
void simulation_close(Simulation *self) {
    team_close(&self->team);
    team_close(&self->everyone);
    device_release_all(&self->device);
    if (self->world && self->placement.machine->settings.owns_process) watchdog_set(NULL);
    job_close(&self->task.job);
    comm_close(&self->working);
    free(self->series.rows);
    *self = (Simulation){.placement = self->placement};
}

Span span_begin(Simulation *self, const char *name) {
    device_range_begin(&self->device, name);
    return (Span){.start = clock_now(), .exchanged = self->team.seconds};
}

Status span_end(Simulation *self, Span span, Phase phase, Status status) {
    device_range_end(&self->device);
    double exchanged = phase == PHASE_COMPUTE ? self->team.seconds - span.exchanged : 0;
    self->timing.seconds[PHASE_EXCHANGE] += exchanged;
    self->timing.seconds[phase] += clock_now() - span.start - exchanged;
    return status;
}
