/* A call that runs on a thread of its own. A zeroed Worker has nothing to do. */
#pragma once
#include "base/status.h"
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef Status WorkerCall(void *context, int64_t number);

typedef struct {
    WorkerCall *work;
    void *context;
    int64_t number;
    bool running;
    pthread_t thread;
    Status status;
    char message[MESSAGE_LIMIT];
} Worker;

/* If no thread can be had, the work is done before this returns. */
LOCAL void worker_start(Worker *worker, WorkerCall *work, void *context, int64_t number);
/* Waits for it. Returns `earlier` if that is a failure, and else the work's own status. */
LOCAL Status worker_join(Worker *worker, Status earlier);
