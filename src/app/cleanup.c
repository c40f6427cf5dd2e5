/* What a job may do to the files in its folder. It removes or replaces only what this program is proved to
 * have written, and with --resume only what this job has. */
#include "app/run.h"
#include "io/folder/earlier.h"

static Outputs outputs_of(const Plan *plan) {
    const Schedule *schedule = plan->schedule;
    if (!schedule) return (Outputs){.views = plan->views};
    return (Outputs){.steps = true,
                     .xdmf = plan->shown,
                     .first = schedule->step,
                     .last = schedule->steps,
                     .snapshot_every = schedule->snapshot_every,
                     .listed = schedule->listed,
                     .listed_steps = schedule->listed_steps,
                     .frame_every = schedule->frame_every};
}

static Status refuse_other_job(const Run *run, const char *path) {
    SCOPED_JOB file = {0};
    if (job_open(&file, path, NULL, 0) == OK) TRY(identity_compare(run, &file, false));
    return FAIL(BAD_INPUT,
                "%s is from a different job; give the same job, choose another folder, or use --overwrite",
                path);
}

static Status refuse_amended_result(const Run *run, const char *path) {
    SCOPED_JOB file = {0};
    TRY(job_open(&file, path, NULL, 0));
    return identity_compare(run, &file, true);
}

static Status check_file(const Path *place, const char *name, void *visited) {
    const Owners *owners = visited;
    const Run *run = owners->context;
    const Folder *folder = run->folder;
    Outputs outputs = outputs_of(&run->task->plan);
    Path path = folder_file(place, name);
    Owner owner = owners_find(owners, name);
    bool in_the_way = outputs_include(&outputs, name);
    if (owner == STRANGER && in_the_way)
        return FAIL(BAD_INPUT,
                    "%s is in the way, and nothing shows that this program wrote it as it is; move it, or "
                    "choose another folder",
                    path.path);
    if (owner <= STRANGER) return OK;
    if (!folder->overwrite && !folder->resume)
        return FAIL(BAD_INPUT, "%s is there already; choose another name, or pass --overwrite or --resume",
                    path.path);
    if (folder->resume && owner == OTHER_JOB) return in_the_way ? refuse_other_job(run, path.path) : OK;
    if (folder->resume && run->task->plan.amendable && same_name(name, RESULT_NAME))
        TRY(refuse_amended_result(run, path.path));
    TRY(folder_spare_input(path.path, &run->task->job));
    return folder->resume && folder->claimed ? owners_adopt(owners, name) : OK;
}

/* The files that can say most about themselves come first. */
Status cleanup_check(Run *run) {
    const Folder *folder = run->folder;
    if (!folder->given) return OK;
    TRY(owners_each(folder, RESULT_NAME, check_file, run));
    TRY(owners_each(folder, "snapshot_+([0-9]).h5", check_file, run));
    TRY(owners_each(folder, "!(!(" ANY_OUTPUT ")|snapshot_*|" RESULT_NAME ")", check_file, run));
    Path earlier = earlier_list(folder);
    if (*earlier.path && !folder->overwrite && !folder->resume)
        return FAIL(BAD_INPUT, "%s is there already; choose another name, or pass --overwrite or --resume",
                    earlier.path);
    return earlier_spare_inputs(folder, &run->task->job);
}

/* Removes a file if it is this job's. A context of Outputs narrows that to those. */
static Status remove_own(const Path *folder, const char *name, void *visited) {
    const Owners *owners = visited;
    if (owners->context && !outputs_include(owners->context, name)) return OK;
    return owners_find(owners, name) == THIS_JOB ? folder_remove(folder, name) : OK;
}

/* A damaged checkpoint stays for the user to look at, until the job has finished. */
Status cleanup_before_writing(Run *run) {
    Folder *folder = run->folder;
    if (run->resumes || run->cleared) return OK;
    TRY(comm_agree(run_comm(run), OK));
    Status status = OK;
    if (run_comm(run)->rank == 0 && (folder->resume || folder->ours))
        status = owners_each(folder, "!(!(" ANY_OUTPUT ")|" DAMAGED_NAME ")", remove_own, NULL);
    else if (run_comm(run)->rank == 0 && folder->overwrite)
        status = earlier_set_aside(folder);
    TRY(comm_agree(run_comm(run), status));
    folder->ours = run->cleared = true;
    return OK;
}

/* A damaged one may need the others as its proof. */
Status cleanup_finish(const Folder *folder) {
    static const char *const names[] = {DAMAGED_NAME, VALUES_NAME, PREVIOUS_NAME, CHECKPOINT_NAME};
    for (size_t k = 0; k < sizeof names / sizeof *names; ++k)
        TRY(remove_own(&folder->path, names[k], &(Owners){.folder = folder}));
    TRY(folder_remove(&folder->path, JOURNAL_NAME));
    return earlier_remove(folder);
}

Status cleanup_later_steps(const Run *run) {
    Outputs later = outputs_of(&run->task->plan);
    ++later.first;
    later.last = INT64_MAX;
    return owners_each(run->folder, "@(frame_+([0-9]).png|snapshot_+([0-9]).h5)", remove_own, &later);
}
