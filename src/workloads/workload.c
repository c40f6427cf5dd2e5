#include "workloads/workload.h"
#include <inttypes.h>

extern const Workload nbody_workload, project_workload, agents_workload, fft_workload, paths_workload,
    rbf_workload;

const Workload *const workloads[] = {&nbody_workload,
                                     &project_workload,
                                     &agents_workload,
                                     &fft_workload,
                                     &paths_workload,
                                     &rbf_workload,
                                     NULL};

Status workload_find(const char *name, const Workload **workload) {
    char known[128] = "";
    for (int k = 0; workloads[k]; ++k) {
        *workload = workloads[k];
        if (name && same_name(name, workloads[k]->name)) return OK;
        text_append(known, sizeof known, "%s%s", k ? "|" : "", workloads[k]->name);
    }
    if (!name) return FAIL(BAD_INPUT, "the job names no workload; add workload=%s", known);
    return FAIL(BAD_INPUT, "there is no workload %s; it must be one of %s", name, known);
}

Status plan_recall(Plan *plan, Job *checkpoint, int64_t items, int64_t *done) {
    *done = 0;
    if (job_find(checkpoint, "_done")) TRY(job_integer(checkpoint, "_done", done));
    if (*done) plan->work *= 1 - (double)*done / (double)items;
    return OK;
}

Status plan_check_memory(const Plan *plan, const char *origin, double item_bytes, double memory) {
    double bytes = (double)plan->items * item_bytes;
    if (bytes <= memory) return OK;
    return FAIL(BAD_INPUT,
                "%s: %" PRId64
                " %s need at least %s, but all ranks together have %s; use more nodes, or raise --max-memory",
                origin, plan->items, plan->item_name, label_bytes(bytes).text, label_bytes(memory).text);
}

Status plan_check_disk(const Plan *plan, double disk) {
    if (plan->result_bytes <= disk) return OK;
    return FAIL(BAD_INPUT,
                "the result of %" PRId64 " %s needs %s, but the disk has %s free; choose another with -o",
                plan->items, plan->item_name, label_bytes(plan->result_bytes).text, label_bytes(disk).text);
}
