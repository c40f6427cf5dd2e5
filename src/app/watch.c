#include "app/watch.h"
#include "base/clock.h"
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

/* The last that applies is given. STOP comes last, as it alone asks that the job is not queued again. */
typedef enum {
    GO_ON,
    CHECKPOINT_DUE,
    OUT_OF_TIME,
    CANCELLED,
    SIGNAL_USR1,
    SIGNAL_TERM,
    SIGNAL_HUP,
    SIGNAL_INT,
    STOP_FILE
} Reason;

static const int signals[] = {
    [SIGNAL_USR1] = SIGUSR1, [SIGNAL_TERM] = SIGTERM, [SIGNAL_HUP] = SIGHUP, [SIGNAL_INT] = SIGINT};

static volatile sig_atomic_t signalled = GO_ON;

static void note_signal(int number) {
    static const char notice[] = "\nStopping with a checkpoint. A second Ctrl-C ends the job at once.\n";
    int saved = errno;
    for (int reason = SIGNAL_USR1; reason <= SIGNAL_INT; ++reason)
        if (signals[reason] == number) signalled = reason;
    ssize_t written = number == SIGINT ? write(STDERR_FILENO, notice, sizeof notice - 1) : 0;
    (void)written;
    errno = saved;
}

static void handle_signals(void (*handler)(int)) {
    for (int reason = SIGNAL_USR1; reason <= SIGNAL_INT; ++reason) {
        struct sigaction inherited,
            action = {.sa_handler = handler,
                      .sa_flags = SA_RESTART | (reason == SIGNAL_INT ? (int)SA_RESETHAND : 0)};
        if (sigaction(signals[reason], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(signals[reason], &action, NULL);
    }
}

/* Ctrl-C also ends whatever reads our messages, and the checkpoint must still be written. */
void watch_catch_signals(void) {
    handle_signals(note_signal);
    signal(SIGPIPE, SIG_IGN);
}

void watch_release_signals(void) {
    handle_signals(SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    if (signalled) raise(signals[signalled]);
}

double watch_interval(const Watch *watch) {
    return isnan(watch->interval) ? fmin(fmax(100 * watch->checkpoint_seconds, 10), 600) : watch->interval;
}

Watch watch_start(const Options *options, double program_start, double checkpoint_seconds) {
    double now = clock_now();
    return (Watch){.interval = options->checkpoint_every,
                   .deadline = program_start + options->max_walltime,
                   .last_checkpoint = now,
                   .last_point = now,
                   .last_look = -INFINITY,
                   .checkpoint_seconds = checkpoint_seconds};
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
    static const char *const reasons[] = {
        [OUT_OF_TIME] = "--max-walltime", [CANCELLED] = "the caller", [STOP_FILE] = "the file STOP",
        [SIGNAL_USR1] = "SIGUSR1",        [SIGNAL_TERM] = "SIGTERM",  [SIGNAL_HUP] = "SIGHUP",
        [SIGNAL_INT] = "SIGINT"};
    double now = clock_now(), next_point = now + 1.5 * (now - watch->last_point);
    int reason = now - watch->last_checkpoint >= watch_interval(watch) ? CHECKPOINT_DUE : GO_ON;
    if (next_point + 2 * watch->checkpoint_seconds >= watch->deadline) reason = OUT_OF_TIME;
    if (watch->cancelled) reason = CANCELLED;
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
