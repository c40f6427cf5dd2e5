/* What a job that streams leaves in its folder. A checkpoint keeps the unfinished result beside it. */
#pragma once
#include "app/run.h"

/* Runs a loaded job to its end. Collective over the team. */
COLLECTIVE Status run_batches(Run *run);
