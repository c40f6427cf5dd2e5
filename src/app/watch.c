#include "app/watch.h"
#include "base/clock.h"
#include <math.h>
#include <signal.h>
#include <unistd.h>

/* The last that applies is given. STOP comes last, as it alone asks that the job is not queued again. */
typedef enum { GO_ON, CHECKPOINT_DUE, OUT_OF_TIME, SIGNAL_USR1, SIGNAL_TERM, STOP_FILE } Reason;

static volatile sig_atomic_t signalled = GO_ON;

static void note_signal(int number) {
    signalled = number == SIGTERM ? SIGNAL_TERM : SIGNAL_USR1;
}

void watch_catch_signals(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

Watch watch_start(const Options *options, double program_start, double checkpoint_seconds) {
    double now = clock_now();
    return (Watch){options->checkpoint_every, program_start + options->max_walltime, now, now, -INFINITY,
                   checkpoint_seconds};
}

/* A shared file system is slow to ask, so not at every step. */
static bool found_stop_file(Watch *watch, const Folder *folder, double now) {
    if (now - watch->last_look < 0.05) return false;
    watch->last_look = now;
    Path path = folder_file(&folder->path, "STOP");
    if (access(path.path, F_OK) != 0) return false;
    unlink(path.path);
    return true;
}

Status watch_ask(Watch *watch, Folder *folder, Comm *comm, Verdict *verdict) {
    static const char *const reasons[] = {[OUT_OF_TIME] = "--max-walltime",
                                          [STOP_FILE] = "the file STOP",
                                          [SIGNAL_USR1] = "SIGUSR1",
                                          [SIGNAL_TERM] = "SIGTERM"};
    double now = clock_now(), next_point = now + 1.5 * (now - watch->last_point);
    int reason = now - watch->last_checkpoint >= watch->interval ? CHECKPOINT_DUE : GO_ON;
    if (next_point + 2 * watch->checkpoint_seconds >= watch->deadline) reason = OUT_OF_TIME;
    if (signalled) reason = signalled;
    if (folder->told_to_stop || (comm->rank == 0 && found_stop_file(watch, folder, now))) reason = STOP_FILE;
    watch->last_point = now;
    TRY(comm_reduce(comm, &reason, 1, MPI_INT, MPI_MAX));
    /* The file is gone, but the stop must hold even if its checkpoint takes a second attempt. */
    folder->told_to_stop = reason == STOP_FILE;
    *verdict = (Verdict){reason != GO_ON, reasons[reason]};
    return OK;
}

void watch_note_checkpoint(Watch *watch) {
    watch->last_checkpoint = clock_now();
    watch->checkpoint_seconds = watch->last_checkpoint - watch->last_point;
    watch->last_point = watch->last_checkpoint;
}
