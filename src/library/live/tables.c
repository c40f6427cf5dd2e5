/* The workloads' tables, for callers that build their own help or bindings. */
#include "library/live/live.h"
#include "library/numbers.h"

const simgpu_workload *simgpu_workload_at(int index) {
    int k = 0;
    while (workloads[k] && k != index) ++k;
    return (const simgpu_workload *)workloads[k];
}

const simgpu_workload *simgpu_workload_of(const simgpu_simulation *simulation) {
    return simulation ? (const simgpu_workload *)simulation->simulation.task.workload : NULL;
}

simgpu_workload_info simgpu_workload_about(const simgpu_workload *workload) {
    const Workload *own = (const Workload *)workload;
    if (!own) return (simgpu_workload_info){0};
    return (simgpu_workload_info){.name = own->name,
                                  .help = own->summary,
                                  .takes_steps = own->stepping != NULL,
                                  .takes_parts = own->reads_slices};
}

simgpu_parameter_info simgpu_parameter_at(const simgpu_workload *workload, int index) {
    static const char *const kinds[] = {
        [PARAMETER_REAL] = "real", [PARAMETER_INTEGER] = "integer", [PARAMETER_CHOICE] = "choice",
        [PARAMETER_TEXT] = "text", [PARAMETER_LIST] = "list",       [PARAMETER_FLAG] = "flag"};
    const Parameter *row = workload ? ((const Workload *)workload)->parameters : NULL;
    for (int k = 0; row && row->name && (row->name[0] == '_' || k++ != index);) ++row;
    if (!row || !row->name) return (simgpu_parameter_info){0};
    simgpu_parameter_info info = {.name = row->name,
                                  .help = row->help,
                                  .kind = kinds[row->kind],
                                  .fallback = row->fallback,
                                  .range = row->range,
                                  .choices = row->choices,
                                  .needs = row->needs};
    parameter_describe(row, info.takes, sizeof info.takes);
    return info;
}

simgpu_field_info simgpu_field_at(const simgpu_workload *workload, int index) {
    static const char *const roles[] = {
        [ROLE_INPUT] = "input", [ROLE_STATE] = "state", [ROLE_DERIVED] = "derived"};
    const Field *field = workload ? ((const Workload *)workload)->fields : NULL;
    for (int k = 0; field && field->name && (field->internal || k++ != index);) ++field;
    if (!field || !field->name) return (simgpu_field_info){0};
    simgpu_field_info info = {.name = field->name,
                              .help = field->help,
                              .role = roles[field->role],
                              .unit = field->unit,
                              .range = field->range,
                              .rows_of = field->rows_of,
                              .type = type_of_element(field_written_as(field)),
                              .width = (int)larger(field->columns, 0)};
    text_append(info.takes, sizeof info.takes, "%s", field_describe(field).text);
    return info;
}
