/* The one loop: create, step, record, save. */
#pragma once
#include "app/report.h"
#include "app/task.h"
#include "io/folder.h"

typedef struct {
    Task *task;
    Roster *roster;
    Team team;
    bool linked;
    FolderChoice choice;
    Timing timing;

    Path folder;
    Series series;
} Run;

/* Collective over the team. */
Status run_job(Run *run);
