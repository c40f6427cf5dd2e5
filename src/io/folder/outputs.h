/* The names that a job writes in its folder. */
#pragma once
#include "io/folder/folder.h"

/* Every name that any job may write, as a pattern for folder_each. */
#define ANY_OUTPUT                                                                                    \
    "@(" RESULT_NAME "|checkpoint?(_previous|_damaged).h5|" VALUES_NAME "|" SERIES_NAME "|" XDMF_NAME \
    "|image.png|@(spectrum|smile|estimate).csv|estimate.png|frame_+([0-9]).png|snapshot_+([0-9]).h5)"

typedef struct {
    bool steps, xdmf;
    int64_t first, last, snapshot_every, frame_every; /* steps */
    const char *views; /* other pictures and tables, as "first|second"; or NULL */
} Outputs;

LOCAL bool outputs_include(const Outputs *outputs, const char *name);

/* Those of the job in a result, a checkpoint or a snapshot of version 0.1.0, which kept no manifest. */
LOCAL Outputs outputs_of_old_job(Job *file);
