/* What a job that takes steps leaves in its folder: the series, frames, snapshots, checkpoints and the
 * result. */
#pragma once
#include "app/run.h"

/* Runs a loaded job to its end. Collective over the team. */
COLLECTIVE Status run_steps(Run *run);
