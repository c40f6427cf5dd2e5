/* What start-up tells the user. */
#pragma once
#include "app/task.h"

/* The job; each rank's device, slice and memory; how ranks exchange; and what could be better. */
Status announce_plan(Roster *roster, const Task *task, bool linked);
