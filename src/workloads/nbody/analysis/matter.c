/* The bodies as the groups and the spectrum take them. */
#include "engine/survey.h"
#include "workloads/nbody/analysis/analysis.h"

BodyColumns matter_share(const BodySystem *bodies) {
    BodyColumns own = system_columns(&bodies->set);
    if (bodies->set.placement != ROWS_REPLICATED) return own;
    Slice rows = slice_even(own.count, bodies->team->comm->size, bodies->team->comm->rank);
    return (BodyColumns){.count = rows.count,
                         .position = own.position + 3 * rows.first,
                         .velocity = own.velocity + 3 * rows.first,
                         .mass = own.mass + rows.first,
                         .rows = {.first = rows.first}};
}

Status matter_bounds(const BodySystem *bodies, Box *bounds) {
    double box = nbody_box(bodies->config);
    *bounds = (Box){.high = {box, box, box}};
    if (box > 0) return OK;
    for (int c = 0; c < 3; ++c) {
        Survey own;
        TRY(survey_run(
            bodies->team,
            survey_plan_view(view_of(bodies->columns.position + c, ELEMENT_F64, 3), bodies->columns.count),
            &own));
        bounds->low[c] = own.least, bounds->high[c] = own.most;
    }
    TRY(team_reduce(bodies->team, bounds->low, 3, MPI_DOUBLE, MPI_MIN));
    return team_reduce(bodies->team, bounds->high, 3, MPI_DOUBLE, MPI_MAX);
}
