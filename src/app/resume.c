#include "app/resume.h"
#include "io/seal.h"
#include "io/xdmf.h"
#include <inttypes.h>
#include <unistd.h>

static Status exists(const Path *path, Comm *world, bool *there) {
    *there = access(path->path, F_OK) == 0;
    return comm_broadcast(world, there, sizeof *there, 0);
}

/* A damaged one is set aside, so that it never takes the place of the sound one before it. */
static Status find_checkpoint(Run *run, bool *found) {
    static const char *const names[] = {CHECKPOINT_NAME, PREVIOUS_NAME};
    Comm *world = run->roster->world;
    for (int k = 0; k < 2 && !*found; ++k) {
        run->origin_path = folder_file(&run->folder->path, "%s", names[k]);
        bool there = false;
        TRY(exists(&run->origin_path, world, &there));
        if (there) TRY(seal_check(run->origin_path.path, world, found));
        if (!there || *found) continue;
        log_warning("%s is damaged, as its checksum shows; it is skipped, and kept as " DAMAGED_NAME,
                    run->origin_path.path);
        if (world->rank == 0)
            rename(run->origin_path.path, folder_file(&run->folder->path, DAMAGED_NAME).path);
    }
    return OK;
}

/* With nothing to go on from, the job starts again, but not over another job's snapshots. */
static Status check_leftovers(Run *run) {
    const Schedule *schedule = run->task->plan.schedule;
    int64_t every = schedule ? schedule->snapshot_every : 0;
    Path path =
        folder_file(&run->folder->path, SNAPSHOT_NAME, every ? (schedule->step + every - 1) / every : 0);
    Job snapshot;
    Status status =
        job_open(&snapshot, path.path, NULL, 0) == OK ? identity_compare(&run->identity, &snapshot) : OK;
    job_close(&snapshot);
    return status;
}

/* The checkpoint holds the code that the user's own job was allowed to run, and takes that job's word on what
 * may change between runs. */
static Status pass_on(Task *from, Job *to, int64_t end) {
    const char *text = NULL;
    for (const Parameter *row = from->workload->parameters; row->name; ++row) {
        const Entry *entry = job_find(&from->job, row->name);
        if (row->kind == PARAMETER_TEXT && parameter_has_value(row, from->self))
            TRY(job_vouch(to, *(const char *const *)parameter_field(row, from->self)));
        if (!entry || !row->incidental || row->transient) continue;
        TRY(job_text(&from->job, entry, &text));
        TRY(pool_print(&to->pool, &text, "%s=%s", row->name, text));
        TRY(job_assign(to, text));
    }
    TRY(pool_print(&to->pool, &text, "steps=%" PRId64, end));
    return job_assign(to, text);
}

static Status replace_task(Run *run, int64_t end) {
    Task *task = run->task, original = *task;
    if (task->workload == &task->described) original.workload = &original.described;
    Status status = task_open(task, &(Options){.input = run->origin_path.path});
    if (status == OK) status = pass_on(&original, &task->job, end);
    job_close(&original.job);
    TRY(status);
    TRY(task_resolve(task, &run->roster->device));
    task->plan.disk = folder_free_bytes(run->folder);
    return task_plan(task, run->roster);
}

static Status resume_steps(Run *run, bool *finished) {
    int64_t step = 0, end = run->task->plan.schedule->steps;
    TRY(job_whole(&run->origin, "step", &step));
    if (end < step)
        return FAIL(BAD_INPUT,
                    "%s is at step %" PRId64 ", which is past this job's end at step %" PRId64
                    "; give a later end, or choose another folder",
                    run->origin_path.path, step, end);
    *finished &= step == end;
    if (*finished) return OK;
    log_info("Resuming from step %" PRId64 ".", step);
    return replace_task(run, end);
}

Status resume_find(Run *run, bool *finished) {
    Task *task = run->task;
    Comm *world = run->roster->world;
    TRY(identity_finish(&run->identity, task->workload, task->arrays, world));
    run->origin_path = folder_file(&run->folder->path, RESULT_NAME);
    TRY(exists(&run->origin_path, world, finished));
    run->resumes = run->extends = *finished;
    TRY(find_checkpoint(run, &run->resumes));
    if (!run->resumes) return check_leftovers(run);
    TRY(job_open(&run->origin, run->origin_path.path, NULL, 0));
    TRY(comm_agree(world, identity_compare(&run->identity, &run->origin)));
    run->folder->ours = true;
    if (task->plan.schedule) return resume_steps(run, finished);
    if (!*finished) log_info("Resuming from %s.", run->origin_path.path);
    return OK;
}
