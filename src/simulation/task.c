#include "simulation/task.h"
#include "io/arrays/foreign.h"
#include "io/snapshots/piece.h"
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Status optional_text(Job *job, const char *name, const char **text) {
    const Entry *entry = job_find(job, name);
    return entry && (!job->plain || entry->provenance == FROM_ARGUMENT) ? job_text(job, entry, text) : OK;
}

static Status find_workload(Task *task) {
    const char *name = NULL;
    TRY(optional_text(&task->job, "workload", &name));
    Status status = workload_find(name, &task->workload);
    if (status == OK || !task->job.path || job_has_argument(&task->job, "workload")) return status;
    return FAIL(status, "%s: %s", task->job.path, status_message());
}

static Status advise(const JobSource *source) {
    SCOPED_POOL pool = {0};
    const Source *file = NULL;
    const Workload *workload = NULL;
    TRY(source_open(&pool, source->input, &file));
    TRY(foreign_refuse(file));
    for (int k = 0; k < source->assignment_count; ++k)
        if (strncasecmp(source->assignments[k], "workload=", strlen("workload=")) == 0)
            TRY(workload_find(source->assignments[k] + strlen("workload="), &workload));
    const char *use =
        workload
            ? workload->file_use
            : "workload=nbody bodies=FILE, workload=project points=FILE:x,y,z, or workload=fft field=FILE";
    return FAIL(BAD_INPUT, "%s is not an HDF5 file, so it cannot hold a job; give it to an array, as in %s",
                source->input, command_for(use, source->input).text);
}

/* Two likely slips: a workload's name, and a file of data, in the place of the input. */
static Status check_input(const JobSource *source) {
    const char *input = source->input;
    const Workload *named = NULL;
    struct stat about;
    if (!input) return OK;
    bool is_file = stat(input, &about) == 0 && S_ISREG(about.st_mode);
    if (!is_file && workload_find(input, &named) == OK)
        return FAIL(BAD_INPUT, "%s is not an input file; write workload=%s", input, named->name);
    if (!is_file || access(input, R_OK) != 0 || hdf5_is_file(input) || snapshot_is_binary(input)) return OK;
    return advise(source);
}

Status task_open(Task *task, const JobSource *source) {
    *task = (Task){0};
    Job *job = &task->job;
    TRY(check_input(source));
    TRY(job_open(job, source->input, source->assignments, source->assignment_count));
    for (int k = 0; k < source->array_count; ++k) TRY(job_give_array(job, &source->arrays[k]));
    TRY(find_workload(task));
    TRY(optional_text(job, "title", &task->title));
    return optional_text(job, "note", &task->note);
}

Status task_extend(Task *task, Device *device) {
    Job *job = &task->job;
    task->self = pool_allocate(&job->pool, 1, task->workload->size);
    if (!task->self) return FAILED;
    if (!task->workload->describe) return OK;
    task->described = *task->workload;
    TRY(resolve_known(job, task->workload->parameters, task->self));
    TRY(task->workload->describe(task->self, job, device, &task->described));
    task->workload = &task->described;
    return OK;
}

Status task_resolve(Task *task, Device *device) {
    Job *job = &task->job;
    TRY(task_extend(task, device));
    const Workload *workload = task->workload;
    int arrays = 0;
    while (workload->fields[arrays].name) ++arrays;
    TRY(POOL_ALLOCATE(&job->pool, task->arrays, arrays));
    TRY(resolve_parameters(job, workload->parameters, workload->fields, task->self));
    return resolve_arrays(job, workload->fields, task->arrays);
}

const Parameter *task_timed_end(const Task *task) {
    const Parameter *row = task->workload->parameters;
    while (row->name && !(row->replaces && strcmp(row->replaces, "steps") == 0)) ++row;
    return row->name && parameter_has_value(row, task->self) ? row : NULL;
}

Status task_validate(const Task *task, const Comm *comm) {
    for (int k = 0; task->workload->fields[k].name; ++k) {
        const Array *array = &task->arrays[k];
        if (array_given(array))
            TRY(array_scan(array, slice_even(array->rows, comm->size, comm->rank), NULL, NULL));
    }
    return OK;
}

Status task_describe(const Task *task, Output *output) {
    TRY(output_text(output, "/", "workload", task->workload->name));
    if (task->title) TRY(output_text(output, "/", "title", task->title));
    if (task->note) TRY(output_text(output, "/", "note", task->note));
    TRY(output_parameters(output, task->workload->parameters, task->self));
    TRY(output_group(output, "run"));
    TRY(output_integer(output, "run", "format_version", FORMAT_VERSION));
    return output_text(output, "run", "version", SIMGPU_VERSION);
}

Status task_save_input(const Task *task, Comm *comm, const char *path) {
    Output output;
    Status status = output_open(&output, comm, path);
    if (status == OK) status = task_describe(task, &output);
    const char *kept = task->plan.kept_for_input;
    for (const Parameter *row = task->workload->parameters; status == OK && kept && row->name; ++row)
        if (choice_index(kept, row->name) != NO_CHOICE) status = output_parameter(&output, row, task->self);
    for (int k = 0; status == OK && task->workload->fields[k].name; ++k)
        if (array_given(&task->arrays[k]) && task->workload->fields[k].role != ROLE_DERIVED &&
            !(kept && task->arrays[k].generated))
            status = output_copy(&output, task->workload->fields[k].name, &task->arrays[k]);
    return output_close(&output, status);
}
