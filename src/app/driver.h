/* From a command line to a finished job. */
#pragma once
#include "app/options.h"
#include "comm/comm.h"

/* Runs, checks or saves the job. `start` is when the program began, by clock_now. Collective. */
Status driver_run(const Options *options, Comm *world, double start);
