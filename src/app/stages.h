/* The stages that the driver takes a run through in its folder. */
#pragma once
#include "app/run.h"

/* Refuses a folder with a file in the job's way, or with results that no option gives up. For one rank. */
LOCAL Status cleanup_check(Run *run);

/* Before the job first writes, and unless it goes on from a checkpoint: sets an earlier job's output aside,
 * or removes this one's own. Collective over the team. */
COLLECTIVE Status cleanup_before_writing(Run *run);

/* Once the result stands, removes the checkpoints, the journal and what was set aside. For one rank, like the
 * next. */
LOCAL Status cleanup_finish(const Folder *folder);
/* Removes the job's frames and snapshots that come after its present step. */
LOCAL Status cleanup_later_steps(const Run *run);

/* Sets the run's `origin` to the newest sound checkpoint, if there is one, or sets `*finished`.
 */
COLLECTIVE Status resume_find(Run *run, bool *finished);
/* If one was found, makes the task go on from it. A task that takes steps is replaced by the one which that
 * file is. */
COLLECTIVE Status resume_take_up(Run *run, bool *finished);

/* These run a loaded job to its end. They are collective over the team. */
COLLECTIVE Status run_steps(Run *run);
COLLECTIVE Status run_batches(Run *run);
