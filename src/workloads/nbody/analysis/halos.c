/* The friends-of-friends groups in an output. */
#include "base/clock.h"
#include "base/log.h"
#include "engine/groups/groups.h"
#include "workloads/nbody/analysis/analysis.h"

/* Bodies in a plane or on a line have its spacing. */
static double mean_spacing(const Box *bounds, int64_t count) {
    double volume = 1;
    int axes = 0;
    for (int c = 0; c < 3; ++c)
        if (bounds->high[c] > bounds->low[c]) volume *= bounds->high[c] - bounds->low[c], ++axes;
    if (axes == 3 && bounds->high[0] == bounds->high[1] && bounds->high[0] == bounds->high[2] &&
        !vector_length(bounds->low))
        return bounds->high[0] / cbrt((double)count);
    return axes ? pow(volume / (double)count, 1.0 / axes) : 1;
}

static Status write_column(Output *output, const char *path, Element element, int columns,
                           const Catalogue *catalogue, const void *values) {
    OutputArray array;
    TRY(output_array(output, path, element, catalogue->total, columns, &array));
    return output_rows(&array, catalogue->rows, values);
}

static Status write_groups(const Groups *groups, const Catalogue *catalogue, Output *output) {
    OutputArray members;
    TRY(output_field(output, &nbody_arrays[HALO_NUMBER], groups->total, &members));
    if (!output->outline)
        TRY(output_from_device(groups->team, &members,
                               (Slice){groups->bodies.rows.first, groups->bodies.count}, groups->labels));
    TRY(output_group(output, "halos"));
    TRY(write_column(output, "halos/count", ELEMENT_I64, 1, catalogue, catalogue->count));
    TRY(write_column(output, "halos/mass", ELEMENT_F64, 1, catalogue, catalogue->mass));
    TRY(write_column(output, "halos/position", ELEMENT_F64, 3, catalogue, catalogue->position));
    return write_column(output, "halos/velocity", ELEMENT_F64, 3, catalogue, catalogue->velocity);
}

static Status find_and_write(const BodySystem *bodies, Groups *groups, Output *output) {
    const NbodyConfig *config = bodies->config;
    SCOPED_POOL pool = {0};
    Linking linking = {
        .box = nbody_box(config), .fewest = config->min_members, .heaviest = bodies->masses.most};
    Catalogue catalogue;
    int fastest = 0;
    TRY(team_wait(bodies->team));
    double start = clock_now();
    TRY(system_exponent(bodies, VELOCITY, 0, &fastest));
    TRY(matter_bounds(bodies, &linking.bounds));
    linking.fastest = ldexp(2, fastest);
    linking.length = config->linking_length * mean_spacing(&linking.bounds, groups->total);
    if (!isnormal(linking.length * linking.length))
        return FAIL(
            BAD_INPUT,
            "linking_length makes a distance of %g, which is beyond the range of numbers; choose other units",
            linking.length);
    TRY(groups_find(groups, &linking));
    TRY(groups_list(groups, &linking, &pool, &catalogue));
    TRY(team_wait(bodies->team));
    TRY(output_group(output, "run"));
    TRY(output_real(output, "run", "group_seconds", clock_now() - start));
    log_detail("Found %s.", label_count(catalogue.total, "group").text);
    TRY(write_groups(groups, &catalogue, output));
    return output_real(output, "halos", "linking_distance", linking.length);
}

Status halos_save(const BodySystem *bodies, Output *output) {
    Team *team = bodies->team;
    TeamMark mark = team_mark(team);
    Groups *groups = NULL;
    TRY(POOL_ALLOCATE(&team->device->buffers, groups, 1));
    TRY(groups_allocate(groups, team, matter_share(bodies), bodies->set.total));
    if (output) TRY(find_and_write(bodies, groups, output));
    team_rewind(team, mark);
    return OK;
}
