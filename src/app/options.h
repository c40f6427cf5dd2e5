/* The command line. */
#pragma once
#include "base/log.h"
#include "simulation/machine.h"
#include "simulation/task.h"

typedef enum { ACTION_RUN, ACTION_CHECK, ACTION_SAVE_INPUT, ACTION_INFO, ACTION_HELP, ACTION_VERSION } Action;

typedef struct {
    Action action;
    JobSource job; /* with --help, its input is the workload */
    const char *output, *save_input;
    bool overwrite, resume;
    double max_walltime, checkpoint_every; /* seconds */
    Settings settings;
    LogLevel log_level;
} Options;

/* Reorders argv, and points into it. */
LOCAL Status options_parse(Options *options, int argc, char **argv);
/* The same for the library: with no program's name, and no action that prints. */
LOCAL Status options_from_words(int count, const char *const *words, Pool *pool, Options *options);

/* Hands each option's usage and help to `show`. */
LOCAL void options_each(void (*show)(const char *usage, const char *help));
/* Acts on --help or --info. */
COLLECTIVE Status help_show(Options options, Comm *world);
