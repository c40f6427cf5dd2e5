/* What --overwrite replaces. It waits in a folder simgpu-earlier, or simgpu-earlier.2 and so on, inside the
 * output folder, until the new job has finished. All of it is for one rank. */
#pragma once
#include "io/folder/owners.h"

/* Moves there all that this program wrote. */
LOCAL Status earlier_set_aside(const Folder *folder);
/* Finishes a move that a kill has cut short. */
LOCAL Status earlier_mend(const Folder *folder);
/* Refuses a job that reads any of it. */
LOCAL Status earlier_spare_inputs(const Folder *folder, const Job *job);
/* Removes what was set aside for this job. */
LOCAL Status earlier_remove(const Folder *folder);
/* The paths of such folders, with commas between; empty if there are none. */
LOCAL Path earlier_list(const Folder *folder);
