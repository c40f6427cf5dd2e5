/* Second-order Lagrangian theory on a lattice (Scoccimarro 1998): x = q − D ∇φ₁ + D₂ ∇φ₂, with ∇²φ₁ = δ and
 * ∇²φ₂ = (δ² − Σ φ₁,ij²) / 2. Modes cost less to draw again than to keep. */
#include "engine/mesh.h"
#include "workloads/nbody/cosmos/cosmos.h"
#include <inttypes.h>

Status universe_plan(Universe *self, const NbodyConfig *config, Job *job, const PowerTable *power) {
    int64_t side = llround(cbrt((double)config->count));
    if (side * side * side != config->count || side < 4 || side > MESH_LIMIT) {
        side = smaller(larger(side, 4), MESH_LIMIT);
        return FAIL(BAD_INPUT,
                    "count=%" PRId64 ": a universe needs a cube from 4^3 to %d^3, such as %" PRId64
                    ", which is %" PRId64 "^3",
                    config->count, MESH_LIMIT, side * side * side, side);
    }
    Grid grid = mesh_grid((Precision)config->precision, side);
    *self = (Universe){.side = (int)side,
                       .draw = {.seed = (uint64_t)config->seed, .fixed_amplitude = config->fixed_amplitude}};
    return power_table_knots(power, &grid, 2 * M_PI / config->box, pow(config->box, 3), &job->pool,
                             &self->draw);
}

typedef struct {
    Mesh mesh;
    BodySystem *system;
    FftDraw draw;
    char *source; /* ∇²φ₂, as this rank's nodes */
} Making;

/* Leaves the first grid with δ or a derivative of its potential. */
static Status draw_derivative(Making *self, MeshFilter filter) {
    self->draw.modes = mesh_modes(&self->mesh);
    LAUNCH(self->mesh.team->device, fft_draw, &self->draw);
    filter.kind = FILTER_DERIVATIVE;
    mesh_filter(&self->mesh, filter);
    return mesh_transform(&self->mesh, false);
}

static Status add_square(Making *self, MeshFilter filter, double factor) {
    Mesh *mesh = &self->mesh;
    filter.factor = 1;
    TRY(draw_derivative(self, filter));
    MeshSquare square = {.count = mesh_own_nodes(mesh),
                         .precision = mesh->patch.precision,
                         .values = grids_values(&mesh->grids, IN_PLANES),
                         .sums = self->source,
                         .factor = factor};
    LAUNCH(mesh->team->device, mesh_square, &square);
    return OK;
}

/* Stored velocities are √a dx/dt. */
static Status displace(Making *self, int axis, double growth, double slope) {
    const BodySystem *system = self->system;
    double scale = system->config->time;
    TRY(mesh_fetch(&self->mesh));
    MeshDisplace work = {.count = system->columns.count,
                         .bodies = system->columns,
                         .patch = self->mesh.patch,
                         .axis = axis,
                         .distance = growth,
                         .speed = sqrt(scale) * expansion_rate(&system->expansion, scale) * slope};
    LAUNCH(system->team->device, mesh_displace, &work);
    return OK;
}

static Status displace_lattice(Making *self) {
    Mesh *mesh = &self->mesh;
    const BodySystem *system = self->system;
    Device *device = mesh->team->device;
    Growth growth = expansion_growth(&system->expansion, system->config->time);
    double length = system->config->box / (2 * M_PI);
    size_t bytes = pencils_bytes(&mesh->pencils, IN_PLANES);
    mesh->patch.per_length = mesh->patch.size / system->config->box;
    LAUNCH(
        device, mesh_displace,
        (&(MeshDisplace){.count = system->columns.count, .bodies = system->columns, .patch = mesh->patch}));
    TRY(mesh_cover(mesh, &system->columns, 0));
    device_fill(device, self->source, 0, bytes);
    TRY(add_square(self, (MeshFilter){.order = 0}, 0.5));
    for (int a = 0; a < 3; ++a)
        for (int b = 0; b <= a; ++b)
            TRY(add_square(self, (MeshFilter){.order = 2, .axes = {a, b}}, a == b ? -0.5 : -1));
    for (int axis = 0; axis < 3; ++axis) {
        TRY(draw_derivative(self, (MeshFilter){.order = 1, .axes = {axis}, .factor = length}));
        TRY(displace(self, axis, growth.first, growth.first_slope));
        device_copy(device, grids_values(&mesh->grids, IN_PLANES), self->source, bytes);
        TRY(mesh_transform(mesh, true));
        mesh_filter(mesh, (MeshFilter){.kind = FILTER_DERIVATIVE,
                                       .order = 1,
                                       .axes = {axis},
                                       .factor = -length / (double)system->set.total});
        TRY(mesh_transform(mesh, false));
        TRY(displace(self, axis, growth.second, growth.second_slope));
    }
    return team_wait(mesh->team);
}

Status universe_make(const Universe *self, BodySystem *system) {
    Team *team = system->team;
    TeamMark mark = team_mark(team);
    Making *making = NULL;
    PowerKnot *knots = NULL;
    TRY(POOL_ALLOCATE(&team->device->buffers, making, 1));
    TRY(mesh_allocate(&making->mesh, team, mesh_grid((Precision)system->config->precision, self->side), 1,
                      false));
    TRY(DEVICE_ALLOCATE(team->device, making->source, pencils_bytes(&making->mesh.pencils, IN_PLANES)));
    TRY(DEVICE_ALLOCATE(team->device, knots, self->draw.knot_count));
    making->system = system;
    making->draw = self->draw;
    making->draw.knots = knots;
    if (!team->device->counting) {
        TRY(TEAM_UPLOAD(team, knots, self->draw.knots, self->draw.knot_count));
        TRY(displace_lattice(making));
    }
    team_rewind(team, mark);
    return OK;
}
