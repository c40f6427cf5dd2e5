/* Finding where a job left off in its folder. */
#pragma once
#include "app/run.h"

/* Sets the run's `origin` to the newest sound checkpoint, if there is one, or sets `*finished`.
 */
COLLECTIVE Status resume_find(Run *run, bool *finished);
/* If one was found, makes the task go on from it. A task that takes steps is replaced by the one which that
 * file is. */
COLLECTIVE Status resume_take_up(Run *run, bool *finished);
