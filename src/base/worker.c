#include "base/worker.h"
#include <stdio.h>

static void *run(void *argument) {
    Worker *worker = argument;
    worker->status = worker->work(worker->context, worker->number);
    snprintf(worker->message, sizeof worker->message, "%s", status_message());
    return NULL;
}

void worker_start(Worker *worker, WorkerCall *work, void *context, int64_t number) {
    *worker = (Worker){.work = work, .context = context, .number = number};
    worker->running = pthread_create(&worker->thread, NULL, run, worker) == 0;
    if (!worker->running) run(worker);
}

Status worker_join(Worker *worker, Status earlier) {
    if (worker->running) pthread_join(worker->thread, NULL);
    worker->running = false;
    return earlier != OK || worker->status == OK ? earlier : FAIL(worker->status, "%s", worker->message);
}
