/* What a job may do to the files in its folder. It removes or replaces only what this program is proved to
 * have written, and with --resume only what this job has. */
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
