#include "simulation/watchdog.h"
#include "comm/comm.h"
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char last_words[MESSAGE_LIMIT + 128];

static void give_up(UNUSED int number) {
    ssize_t written = write(STDERR_FILENO, last_words, strlen(last_words));
    (void)written;
    _exit(FAILED);
}

void watchdog_set(const char *message) {
    if (message) {
        snprintf(last_words, sizeof last_words,
                 "simgpu-mpi: error: %s; the GPU then hung, so go on with --resume\n", message);
        signal(SIGALRM, give_up);
    }
    alarm(message ? COMM_PATIENCE : 0);
}
