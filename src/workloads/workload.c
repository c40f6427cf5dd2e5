#include "workloads/workload.h"
#include <inttypes.h>

extern const Workload nbody_workload, project_workload, agents_workload;

const Workload *const workloads[] = {&nbody_workload, &project_workload, &agents_workload, NULL};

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

Status plan_check_total(const Plan *plan, const char *origin) {
    if (plan->result_bytes > plan->disk)
        return FAIL(BAD_INPUT,
                    "%s: %" PRId64
                    " %s need %s for the result, but the disk has %s free; choose another with -o",
                    origin, plan->items, plan->item_name, label_bytes(plan->result_bytes).text,
                    label_bytes(plan->disk).text);
    double bytes = (double)plan->items * plan->item_bytes;
    double budget = plan->budget + (plan->overflows_to_host ? plan->host_memory : 0);
    if (plan->result_bytes > 0 || bytes <= budget) return OK;
    return FAIL(BAD_INPUT,
                "%s: %" PRId64
                " %s need at least %s, but all ranks together have %s; use more nodes, or raise --max-memory",
                origin, plan->items, plan->item_name, label_bytes(bytes).text, label_bytes(budget).text);
}
