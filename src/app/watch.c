/* What a job does at a safe point. It shows its progress, and decides whether to write a checkpoint or to
 * stop: by the clock, by a signal, or by a file named STOP. */
#include "app/run.h"
#include "base/clock.h"
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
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

/* Under mpirun a rank's standard error is a pipe to its parent, so people see the parent's. */
static bool on_terminal(void) {
    const char *terminal = getenv("TERM");
    if (!terminal || strcmp(terminal, "dumb") == 0) return false;
    if (!getenv("OMPI_COMM_WORLD_RANK")) return isatty(STDERR_FILENO);
    char target[32] = "";
    return readlink(label_print("/proc/%d/fd/2", getppid()).text, target, sizeof target - 1) > 0 &&
           strstr(target, "/dev/pts/") == target;
}

void watch_start_progress(Watch *watch, int64_t first) {
    watch->first = first;
    watch->bar = on_terminal();
    watch->start = clock_now();
    watch->next_report = watch->start + (watch->bar ? 0.2 : 2);
}

/* With the rate and the time left: a bar on a terminal, and else lines at growing intervals. */
static void show_progress(Watch *watch, const Simulation *simulation, SafePoint point) {
    const Plan *plan = &simulation->task.plan;
    double now = clock_now(), elapsed = now - watch->start;
    if (now < watch->next_report || point.done == point.total) return;
    double done = (double)(point.done - watch->first) / (double)(point.total - watch->first),
           rate = rate_of(simulation->timing.work, timing_seconds(&simulation->timing));
    Label pace = label_print("%s, %s left", label_rate(rate, plan->rate_unit).text,
                             label_duration(ceil(elapsed * (1 - done) / done)).text);
    if (watch->bar) {
        enum { WIDTH = 24 };
        char bar[WIDTH + 1] = "";
        memset(bar, '-', WIDTH);
        memset(bar, '#', (size_t)(done * WIDTH));
        log_passing("[%s] %2.0f%%, %s", bar, floor(100 * done), pace.text);
    } else {
        log_info("%s %" PRId64 " of %" PRId64 " (%.0f%%), %s", plan->schedule ? "step" : "batch", point.done,
                 point.total, floor(100 * done), pace.text);
    }
    watch->next_report = now + (watch->bar ? 0.1 : fmin(elapsed, 600));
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

Status watch_ask(Run *run, SafePoint point, Verdict *verdict) {
    static const char *const reasons[] = {
        [OUT_OF_TIME] = "--max-walltime", [CANCELLED] = "the caller", [STOP_FILE] = "the file STOP",
        [SIGNAL_USR1] = "SIGUSR1",        [SIGNAL_TERM] = "SIGTERM",  [SIGNAL_HUP] = "SIGHUP",
        [SIGNAL_INT] = "SIGINT"};
    Watch *watch = &run->watch;
    Folder *folder = run->folder;
    if (point.total) show_progress(watch, run->simulation, point);
    watch->cancelled |= run->caller && run->caller->pause(run->caller->context, point) == STOPPED;
    *verdict = (Verdict){0};
    if (!point.gained) return OK;
    double now = clock_now(), next_point = now + 1.5 * (now - watch->last_point),
           deadline = run->simulation->placement.start + run->options->max_walltime,
           interval = run->options->checkpoint_every;
    /* By default, checkpoints cost under 1% of the run, but are from 10 s to 10 minutes apart. */
    if (isnan(interval)) interval = fmin(fmax(100 * watch->checkpoint_seconds, 10), 600);
    int reason = now - watch->last_checkpoint >= interval ? CHECKPOINT_DUE : GO_ON;
    if (next_point + 2 * watch->checkpoint_seconds >= deadline) reason = OUT_OF_TIME;
    if (watch->cancelled) reason = CANCELLED;
    if (signalled) reason = signalled;
    if (folder->told_to_stop || (run_comm(run)->rank == 0 && found_stop_file(watch, folder, now)))
        reason = STOP_FILE;
    watch->last_point = now;
    TRY(comm_reduce(run_comm(run), &reason, 1, MPI_INT, MPI_MAX));
    /* The file is gone, but the stop must hold even if its checkpoint takes a second attempt. */
    folder->told_to_stop = reason == STOP_FILE;
    *verdict = (Verdict){reason != GO_ON, reasons[reason]};
    return OK;
}
