/* The names that a job writes in its folder. */
#include "base/parameter.h"
#include "io/folder/owners.h"
#include "io/hdf5/dataset.h"
#include <stdlib.h>
#include <string.h>

static bool is_due(const Outputs *outputs, int64_t number, int64_t every) {
    return every > 0 && number <= outputs->last / every && number * every >= outputs->first;
}

bool outputs_include(const Outputs *outputs, const char *name) {
    int64_t number = strtoll(name + strcspn(name, "0123456789"), NULL, 10);
    if (strcmp(name, label_print(SNAPSHOT_NAME, number).text) == 0)
        return number < outputs->listed ? outputs->listed_steps[number] >= outputs->first &&
                                              outputs->listed_steps[number] <= outputs->last
                                        : is_due(outputs, number, outputs->snapshot_every);
    if (strcmp(name, label_print(FRAME_NAME, number).text) == 0)
        return is_due(outputs, number, outputs->frame_every);
    if (strcmp(name, SERIES_NAME) == 0) return outputs->steps;
    if (strcmp(name, XDMF_NAME) == 0) return outputs->xdmf && (outputs->snapshot_every || outputs->listed);
    if (strcmp(name, VALUES_NAME) == 0) return !outputs->steps;
    const char *always = RESULT_NAME "|" CHECKPOINT_NAME "|" PREVIOUS_NAME "|" DAMAGED_NAME;
    return choice_index(always, name) != NO_CHOICE ||
           (outputs->views && choice_index(outputs->views, name) != NO_CHOICE);
}

static const char *text_of(Job *file, const char *name) {
    const Entry *entry = job_find(file, name);
    const char *text = "";
    return entry && job_text(file, entry, &text) == OK ? text : "";
}

static int64_t integer_of(Job *file, const char *name) {
    return strtoll(text_of(file, name), NULL, 10);
}

static const char *old_views(Job *file) {
    const char *workload = text_of(file, "workload");
    if (same_name(workload, "project")) return "image.png";
    if (same_name(workload, "fft")) return job_find(file, "power") ? "spectrum.csv" : NULL;
    if (same_name(workload, "paths")) return job_find(file, "price") ? "smile.csv" : NULL;
    if (!same_name(workload, "rbf") || !dataset_count(file->file, "estimate") || job_find(file, "axis_3"))
        return NULL;
    return job_find(file, "axis_2") ? "estimate.csv|estimate.png" : "estimate.csv";
}

Outputs outputs_of_old_job(Job *file) {
    int64_t rows = dataset_count(file->file, "series/step"), *steps = NULL;
    if (!job_find(file, "series_every")) return (Outputs){.views = old_views(file)};
    /* A snapshot has no series, and so does not tell the first step. */
    if (POOL_ALLOCATE(&file->pool, steps, rows + 1) != OK ||
        (rows > 0 && job_read_dataset(file, "series/step", ELEMENT_I64, rows, steps) != OK))
        return (Outputs){0};
    return (Outputs){.steps = true,
                     .xdmf = job_find(file, "position"),
                     .first = steps[0],
                     .last = integer_of(file, "steps"),
                     .snapshot_every = integer_of(file, "snapshot_every"),
                     .frame_every = integer_of(file, "frame_every")};
}
