#include "engine/mesh.h"
#include "math/mesh.h"

static bool is_shared(const Mesh *self) {
    return self->team->comm->size > 1;
}

static int64_t brick_total(const Mesh *self) {
    int64_t side = bricks_along(&self->patch);
    return side * side * side;
}

/* A rank's share of an even load, and the bricks that reach beyond it. */
static int64_t usual_rods(const Grid *grid, int ranks) {
    double share = (double)grid_points(grid) / ranks;
    return (int64_t)fmin(share * 8 / 7 + 50 * cbrt(share * share), (double)grid_points(grid)) / BRICK;
}

double mesh_exchange_bytes(Grid grid, int ranks) {
    double real = real_bytes(grid.precision);
    return (double)usual_rods(&grid, ranks) * (sizeof(Rod) + BRICK * real) +
           2 * real * (double)grid_points(&grid) / ranks;
}

static Status reserve_rods(Mesh *self, int64_t bricks, int64_t leaving, int64_t arriving) {
    size_t answer_bytes = (size_t)BRICK * real_bytes(self->patch.precision);
    TRY(team_reserve(self->team, &self->values, bricks * BRICK_NODES * sizeof(int64_t)));
    TRY(team_reserve(self->team, &self->replies, leaving * answer_bytes));
    return team_reserve(self->team, &self->answers, arriving * answer_bytes);
}

static Status allocate_shared(Mesh *self) {
    Team *team = self->team;
    int64_t rods = usual_rods(&self->pencils.grid, team->comm->size);
    if (divide_up(mesh_own_nodes(self), BRICK) > INT32_MAX / 2)
        return FAIL(BAD_INPUT, "a rank would hold over 2^33 nodes of a mesh of %d^3; use more ranks",
                    self->patch.size);
    TRY(DEVICE_ALLOCATE(team->device, self->patch.bricks, brick_total(self)));
    TRY(DEVICE_ALLOCATE(team->device, self->owners, 2 * (int64_t)self->patch.size));
    TRY(DEVICE_ALLOCATE(team->device, self->places, 1));
    TRY(route_create(&self->route, team, sizeof(Rod)));
    TRY(route_reserve(&self->route, rods, rods));
    return reserve_rods(self, rods / BRICK_RODS, rods, rods);
}

Status mesh_allocate(Mesh *self, Team *team, Grid grid, int grids, bool weighs) {
    Device *device = team->device;
    double chunk_bytes = transform_chunk_bytes(device);
    TRY(comm_reduce(team->comm, &chunk_bytes, 1, MPI_DOUBLE, MPI_MAX));
    *self = (Mesh){.team = team,
                   .patch = {.precision = grid.precision, .size = (int)grid.length[0]},
                   .pencils =
                       pencils_choose(&grid, team->comm->size, team->comm->rank, team->shares, chunk_bytes),
                   .fourier = {.team = team}};
    PencilRoom room = pencils_room(&self->pencils, grids, false);
    self->grids = (Grids){.fourier = &self->fourier, .pencils = &self->pencils, .items = grids, .room = room};
    TRY(DEVICE_ALLOCATE(device, self->grids.memory, (int64_t)room.bytes));
    TRY(DEVICE_ALLOCATE(device, self->grids.scratch, room.boxes * (int64_t)room.box_bytes));
    TRY(POOL_ALLOCATE(&team->pool, self->grids.slices, 2 * (int64_t)team->comm->size));
    TRY(fourier_reserve(&self->fourier, transform_work_bytes(&grid, device)));
    if (weighs) TRY(DEVICE_ALLOCATE(device, self->sums, mesh_own_nodes(self)));
    return is_shared(self) ? allocate_shared(self) : OK;
}

static Status find_owners(Mesh *self) {
    const Pencils *pencils = &self->pencils;
    SCOPED_POOL pool = {0};
    NodeOwner *owners = NULL, *next = NULL;
    TRY(POOL_ALLOCATE(&pool, owners, 2 * (int64_t)self->patch.size));
    next = owners;
    for (int round = 0; round < pencils->rounds; ++round)
        for (int row = 0; row < pencils->rows; ++row) {
            Slice planes = pencils_own_planes(pencils, row, round);
            for (int k = 0; k < planes.count; ++k)
                *next++ = (NodeOwner){.rank = row * pencils->columns, .index = (int32_t)planes.first + k};
        }
    for (int column = 0; column < pencils->columns; ++column) {
        int32_t lines = (int32_t)pencils_column_part(pencils, column, self->patch.size).count;
        for (int k = 0; k < lines; ++k) *next++ = (NodeOwner){.rank = column, .index = k, .lines = lines};
    }
    self->known = true;
    return TEAM_UPLOAD(self->team, self->owners, owners, 2 * (size_t)self->patch.size);
}

Status mesh_cover(Mesh *self, const BodyColumns *bodies, int reach) {
    Team *team = self->team;
    if (!is_shared(self)) return OK;
    if (!self->known) TRY(find_owners(self));
    MeshCover cover = {.count = bodies->count,
                       .position = bodies->position,
                       .patch = self->patch,
                       .reach = reach,
                       .places = self->places};
    device_fill(team->device, self->patch.bricks, 0, brick_total(self) * sizeof *self->patch.bricks);
    device_fill(team->device, self->places, 0, sizeof *self->places);
    LAUNCH(team->device, mesh_cover, &cover);
    MeshRoute rods = {.count = brick_total(self),
                      .patch = self->patch,
                      .owners = self->owners,
                      .router = route_begin(&self->route)};
    LAUNCH(team->device, mesh_route, &rods);
    TRY(team_copy(team, &self->brick_count, self->places, sizeof *self->places));
    if (self->brick_count > INT32_MAX / BRICK_RODS)
        return FAIL(FAILED, "a rank's bodies would cover over 2^34 nodes of the mesh; use more ranks");
    TRY(route_prepare(&self->route, &rods.router));
    LAUNCH(team->device, mesh_route, &rods);
    TRY(reserve_rods(self, self->brick_count, route_sent(&self->route), self->route.received));
    self->patch.values = self->values.memory;
    /* A deposit takes the rods to their owners anyway. */
    return self->sums ? OK : route_deliver(&self->route);
}

static void move_rods(const Mesh *self, MeshMovement movement, void *grid) {
    bool sent = movement == PACK_MASSES || movement == PLACE_ANSWERS;
    MeshMove move = {.count = BRICK * (sent ? route_sent(&self->route) : self->route.received),
                     .movement = movement,
                     .patch = self->patch,
                     .rods = (sent ? self->route.outbox : self->route.inbox).memory,
                     .grid = grid,
                     .answers = (sent ? self->replies : self->answers).memory};
    LAUNCH(self->team->device, mesh_move, &move);
}

Status mesh_deposit(Mesh *self, const BodyColumns *bodies, const int32_t *order, double mass, int grid) {
    Device *device = self->team->device;
    double weight = ldexp(1, 61 - ilogb(fmax(mass, 0x1p-900)));
    device_fill(device, self->sums, 0, mesh_own_nodes(self) * sizeof *self->sums);
    if (is_shared(self))
        device_fill(device, self->patch.values, 0, (size_t)self->brick_count * BRICK_NODES * sizeof(int64_t));
    else
        self->patch.values = self->sums;
    MeshDeposit deposit = {.count = divide_up(bodies->count, CLOUD_RUN),
                           .bodies = *bodies,
                           .order = order,
                           .patch = self->patch,
                           .weight = weight};
    LAUNCH(device, mesh_deposit, &deposit);
    if (is_shared(self)) {
        move_rods(self, PACK_MASSES, NULL);
        TRY(route_deliver(&self->route));
        move_rods(self, ADD_MASSES, self->sums);
    }
    MeshContrast contrast = {.count = mesh_own_nodes(self),
                             .precision = self->patch.precision,
                             .sums = self->sums,
                             .values = grids_values(&self->grids, IN_PLANES) +
                                       grid * pencils_bytes(&self->pencils, IN_PLANES),
                             .mean = mass * weight / (double)grid_points(&self->pencils.grid)};
    LAUNCH(device, mesh_contrast, &contrast);
    return OK;
}

Status mesh_transform(Mesh *self, bool forward) {
    return grids_transform(&self->grids, forward ? IN_PLANES : IN_COLUMNS, forward, 1);
}

Status mesh_fetch(Mesh *self) {
    char *values = grids_values(&self->grids, IN_PLANES);
    if (!is_shared(self)) {
        self->patch.values = values;
        return OK;
    }
    move_rods(self, PACK_ANSWERS, values);
    TRY(route_reply(&self->route, self->answers.memory, self->replies.memory,
                    (size_t)BRICK * real_bytes(self->patch.precision)));
    move_rods(self, PLACE_ANSWERS, NULL);
    return OK;
}

GridBox mesh_modes(const Mesh *self) {
    GridBox modes = grids_box(&self->grids, IN_COLUMNS, 0);
    modes.items = 1;
    return modes;
}

void mesh_filter(const Mesh *self, MeshFilter filter) {
    filter.modes = mesh_modes(self);
    LAUNCH(self->team->device, mesh_filter, &filter);
}
