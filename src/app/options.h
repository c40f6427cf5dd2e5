/* The command line. */
#pragma once
#include "base/log.h"
#include "device/binding.h"
#include <stdio.h>

typedef enum { ACTION_RUN, ACTION_CHECK, ACTION_SAVE_INPUT, ACTION_INFO, ACTION_HELP, ACTION_VERSION } Action;
typedef enum { TRANSPORT_AUTO, TRANSPORT_NCCL, TRANSPORT_MPI } Transport;

typedef struct {
    Action action;
    const char *input; /* with --help, the workload */
    char **assignments;
    int assignment_count;
    const char *output, *save_input;
    bool overwrite, resume, even, allow_code;
    double max_walltime, checkpoint_every; /* seconds */
    BackendChoice choice;
    bool names_card; /* only the library's caller can */
    int card;
    Transport transport;
    int threads;       /* 0: the default */
    size_t max_memory; /* 0: what is free */
    LogLevel log_level;
    bool owns_process; /* and so may end it, which the library may not */
} Options;

/* Reorders argv, and points into it. */
Status options_parse(Options *options, int argc, char **argv);

void options_print_help(FILE *out);
