#include "base/errand.h"
#include <stdio.h>

static void *run(void *argument) {
    Errand *errand = argument;
    errand->status = errand->work(errand->context, errand->number);
    snprintf(errand->message, sizeof errand->message, "%s", status_message());
    return NULL;
}

void errand_start(Errand *errand, ErrandWork *work, void *context, int64_t number) {
    *errand = (Errand){work, context, number};
    errand->running = pthread_create(&errand->thread, NULL, run, errand) == 0;
    if (!errand->running) run(errand);
}

Status errand_finish(Errand *errand, Status earlier) {
    if (errand->running) pthread_join(errand->thread, NULL);
    errand->running = false;
    return earlier != OK || errand->status == OK ? earlier : FAIL(errand->status, "%s", errand->message);
}
