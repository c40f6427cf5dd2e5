/* Finding where a job left off in its folder. */
#include "app/run.h"
#include "io/hdf5/checksum.h"
#include "simulation/setup.h"
#include <unistd.h>

static Status exists(const Path *path, Comm *world, bool *there) {
    *there = world->rank == 0 && access(path->path, F_OK) == 0;
    return comm_broadcast(world, there, sizeof *there, 0);
}

/* So that it never takes the place of the sound one before it. */
static Status set_damaged_aside(const Run *run, const char *name) {
    const char *path = run->origin_path.path;
    if (owner_of_stamped(run->folder, name) == STRANGER)
        return FAIL(BAD_INPUT,
                    "%s is in the way, and is no checkpoint that this program can recognise; move it, or "
                    "choose another folder",
                    path);
    TRY(owners_allow(run->folder, DAMAGED_NAME));
    log_warning("%s is damaged, as its checksum shows; it is skipped, and kept as " DAMAGED_NAME, path);
    rename(path, folder_file(&run->folder->path, DAMAGED_NAME).path);
    return OK;
}

static Status find_checkpoint(Run *run, bool *found) {
    static const char *const names[] = {CHECKPOINT_NAME, PREVIOUS_NAME};
    Comm *world = run->simulation->world;
    for (int k = 0; k < 2 && !*found; ++k) {
        run->origin_path = folder_file(&run->folder->path, names[k]);
        bool there = false;
        TRY(exists(&run->origin_path, world, &there));
        if (there) folder_refresh(&run->folder->path);
        if (there) TRY(checksum_verify(run->origin_path.path, world, found));
        if (!there || *found) continue;
        if (world->rank == 0) TRY(set_damaged_aside(run, names[k]));
        TRY(comm_agree(world, OK));
    }
    return OK;
}

/* The checkpoint holds the code that the user's own job was allowed to run, and takes that job's word on what
 * may change between runs. */
static Status pass_on(Task *from, Job *to, int64_t end) {
    const char *text = NULL;
    for (const Parameter *row = from->workload->parameters; row->name; ++row) {
        const Entry *entry = job_find(&from->job, row->name);
        if (row->kind == PARAMETER_TEXT && parameter_has_value(row, from->self))
            TRY(job_vouch(to, *(const char *const *)parameter_value(row, from->self)));
        if (!entry || !row->incidental || row->transient || row->replaces) continue;
        TRY(job_text(&from->job, entry, &text));
        TRY(pool_print(&to->pool, &text, "%s=%s", row->name, text));
        TRY(job_assign(to, text));
    }
    const Parameter *timed = task_timed_end(from);
    TRY(timed ? pool_print(&to->pool, &text, "%s=%s", timed->name,
                           label_number(*(const double *)parameter_value(timed, from->self)).text)
              : pool_print(&to->pool, &text, "steps=%" PRId64, end));
    return job_assign(to, text);
}

static Status replace_task(Run *run, int64_t end) {
    Task *task = run->task, original = *task;
    if (task->workload == &task->described) original.workload = &original.described;
    Status status = task_open(task, &(JobSource){.input = run->origin_path.path});
    if (status == OK) status = pass_on(&original, &task->job, end);
    job_close(&original.job);
    TRY(status);
    TRY(task_resolve(task, &run->simulation->device));
    return simulation_plan(run->simulation);
}

Status resume_find(Run *run, bool *finished) {
    Comm *world = run->simulation->world;
    TRY(identity_finish(run, world));
    run->origin_path = folder_file(&run->folder->path, RESULT_NAME);
    TRY(exists(&run->origin_path, world, finished));
    run->resumes = run->extends = *finished;
    TRY(find_checkpoint(run, &run->resumes));
    if (!run->resumes) return OK;
    TRY(job_open(&run->origin, run->origin_path.path, NULL, 0));
    return comm_agree(world, identity_compare(run, &run->origin, false));
}

/* A shortened step moves the later ones, so an end in time is counted from the checkpoint. */
Status resume_take_up(Run *run, bool *finished) {
    run->folder->ours = true;
    if (!run->task->plan.schedule) {
        const Streaming *streaming = run->task->workload->streaming;
        if (streaming && streaming->follow)
            TRY(comm_agree(run->simulation->world, streaming->follow(run->task->self, &run->origin)));
        if (!*finished) log_info("Resuming from %s.", run->origin_path.path);
        return OK;
    }
    int64_t step = 0, end = run->task->plan.schedule->steps;
    TRY(job_integer(&run->origin, "step", &step));
    bool timed = task_timed_end(run->task);
    if (timed) TRY(replace_task(run, end));
    if (timed) end = run->task->plan.schedule->steps;
    if (end < step)
        return FAIL(BAD_INPUT,
                    "%s is at step %" PRId64 ", which is past this job's end at step %" PRId64
                    "; give a later end, or choose another folder",
                    run->origin_path.path, step, end);
    *finished &= step == end;
    if (*finished) return OK;
    log_info("Resuming from step %" PRId64 ".", step);
    return timed ? OK : replace_task(run, end);
}
