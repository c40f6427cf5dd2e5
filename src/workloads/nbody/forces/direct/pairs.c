#include "workloads/nbody/forces/direct/pairs.h"
#include "base/clock.h"
#include "engine/survey.h"
#include "math/gravity.h"
#include "math/real.h"
#include "math/tiles.h"

/* About √(2 P) other ranks have sums for each source. */
static Status allocate_exchange(Pairs *self, Team *team) {
    GravityProblem *problem = &self->problem;
    int ranks = team->comm->size;
    int64_t own = smaller(problem->bodies.count, self->shares.sources) + 2 * (int64_t)GRAVITY_GROUP;
    TRY(POOL_ALLOCATE(&team->pool, self->outlines, ranks));
    for (int side = 0; side < BLOCK_SIDES; ++side) {
        TRY(POOL_ALLOCATE(&team->pool, self->to[side], ranks));
        TRY(POOL_ALLOCATE(&team->pool, self->from[side], ranks));
    }
    TRY(DEVICE_ALLOCATE(team->device, problem->outline, INT64_C(3) * ranks * (FRAME_SAMPLE + 2)));
    TRY(POOL_ALLOCATE(&team->device->buffers, self->inbox, 1));
    return team_reserve(team, self->inbox,
                        smaller(ranks - 1, lround(sqrt(2.0 * ranks)) + 3) * gravity_words(own, true) *
                            sizeof(int64_t));
}

Status pairs_allocate(Pairs *self, BodySystem *system) {
    Team *team = system->team;
    const NbodyConfig *config = system->config;
    int64_t sources = system->masses.sources;
    *self = (Pairs){.problem = {.precision = (Precision)config->precision,
                                .G = config->G,
                                .softening = config->softening,
                                .clears = team->comm->size == 1,
                                .bodies = system->columns},
                    .masses = survey_plan(system->columns.mass, system->columns.count)};
    GravityProblem *problem = &self->problem;
    TRY(POOL_ALLOCATE(&team->pool, self->sources, team->comm->size));
    TRY(tile_shares_create(&self->shares, team, sources));
    TRY(DEVICE_ALLOCATE(team->device, self->masses.parts, self->masses.count));
    TRY(DEVICE_ALLOCATE(team->device, problem->source_mass, sources));
    TRY(DEVICE_ALLOCATE(team->device, problem->source_position, 3 * sources));
    TRY(DEVICE_ALLOCATE(team->device, problem->sums, gravity_words(sources, true)));
    TRY(DEVICE_ALLOCATE(team->device, problem->order, problem->bodies.count));
    if (team->comm->size > 1) TRY(allocate_exchange(self, team));
    problem->packed = device_allocate(team->device, 4 * gravity_stride(sources),
                                      real_bytes(problem->precision), MEMORY_DEVICE);
    problem->scratch =
        problem->packed ? device_allocate(team->device, 1, GRAVITY_SCRATCH, MEMORY_DEVICE) : NULL;
    if (!problem->scratch) return FAILED;
    system->origin = ((const GravityFrame *)problem->scratch)->origin;
    return OK;
}

static Status number_sources(Pairs *self, Team *team) {
    GravityProblem *problem = &self->problem;
    SCOPED_POOL pool = {0};
    struct {
        Survey masses;
        int64_t bodies;
    } own = {.bodies = problem->bodies.count}, *ranks = NULL;
    Survey all = survey_of_nothing();
    TRY(POOL_ALLOCATE(&pool, ranks, team->comm->size));
    TRY(survey_run(team, self->masses, &own.masses));
    TRY(comm_gather(team->comm, &own, ranks, sizeof own));
    problem->tracers = 0;
    for (int r = 0; r < team->comm->size; ++r) {
        slices_append(self->sources, r, ranks[r].masses.positive);
        problem->tracers += self->shares.ranks[r].tracers = ranks[r].bodies - ranks[r].masses.positive;
        survey_append(&all, &ranks[r].masses);
    }
    problem->sources = all.positive;
    problem->own_sources = self->sources[team->comm->rank];
    problem->heaviest = all.positive_before;
    problem->mass_exponent = all.positive ? ilogb(all.most) : 0;
    problem->second_exponent = all.positive > 1 ? ilogb(all.second) : problem->mass_exponent;
    return problem->sources == self->shares.sources
               ? OK
               : FAIL(FAILED, "the masses have changed while they were read");
}

/* The ranks' parts are of one length, which NCCL gathers at once. */
static void lay_out_outline(Pairs *self, Team *team) {
    GravityProblem *problem = &self->problem;
    int size = frame_sample_size(problem->sources), owners[FRAME_SAMPLE] = {0}, length = 2;
    for (int k = 0, r = 0; k < size; ++k) {
        while (frame_sample_point(problem->sources, k) >= slices_end(self->sources, r + 1)) ++r;
        owners[k] = r;
        problem->sample_at[k] = k && owners[k - 1] == r ? problem->sample_at[k - 1] + 1 : 2;
        length = (int)larger(length, problem->sample_at[k] + 1);
    }
    for (int k = 0; k < size; ++k) problem->sample_at[k] += owners[k] * length;
    for (int r = 0; r < team->comm->size; ++r) slices_append(self->outlines, r, length);
    problem->own_corners = self->outlines[team->comm->rank].first;
    problem->outline_count = slices_end(self->outlines, team->comm->size);
    device_fill(team->device, problem->outline, 0xff, 3 * problem->outline_count * sizeof(double));
    device_fill(team->device, problem->source_position, 0, 3 * problem->sources * sizeof(double));
}

Status pairs_load(Pairs *self, BodySystem *system) {
    Team *team = system->team;
    GravityProblem *problem = &self->problem;
    problem->fault = system->fault;
    TRY(number_sources(self, team));
    GravitySorting sorting = {.count = self->masses.count,
                              .masses = self->masses,
                              .sources = problem->own_sources.count,
                              .order = problem->order,
                              .source_mass = problem->source_mass + problem->own_sources.first};
    LAUNCH(team->device, gravity_sort_out, &sorting);
    if (team->comm->size > 1) {
        lay_out_outline(self, team);
    } else {
        problem->outline = problem->source_position;
        problem->outline_count = problem->sources;
        for (int k = 0; k < frame_sample_size(problem->sources); ++k)
            problem->sample_at[k] = (int32_t)frame_sample_point(problem->sources, k);
    }
    TRY(tile_shares_deal(&self->shares, self->sources));
    return team_gather(team, problem->source_mass, sizeof *problem->source_mass, self->sources);
}

/* The sources that a rank needs, in two parts. */
static Slice needed_by(const Pairs *self, int r, int side) {
    const TileShare *rank = &self->shares.ranks[r];
    return rank->tracers ? (Slice){0, side ? self->problem.sources : 0} : rank->sides[side];
}

static Status send_positions(const Pairs *self, Team *team) {
    const GravityProblem *problem = &self->problem;
    int rank = team->comm->rank;
    if (problem->own_sources.count) LAUNCH(team->device, gravity_outline, problem);
    TRY(team_gather(team, problem->outline, 3 * sizeof(double), self->outlines));
    for (int side = 0; side < BLOCK_SIDES; ++side) {
        for (int r = 0; r < team->comm->size; ++r) {
            self->to[side][r] = slice_common(needed_by(self, r, side), problem->own_sources);
            self->from[side][r] = slice_common(needed_by(self, rank, side), self->sources[r]);
        }
        self->to[side][rank].count = self->from[side][rank].count = 0;
        TRY(team_begin_trade(team, problem->source_position, self->to[side], problem->source_position,
                             self->from[side], 3 * sizeof(double)));
    }
    return OK;
}

/* The groups that hold the sums of the sources that two slices share. */
static Slice common_groups(Slice a, Slice b) {
    Slice sources = slice_common(a, b);
    int64_t first = sources.first / GRAVITY_GROUP;
    return sources.count ? (Slice){first, divide_up(sources.first + sources.count, GRAVITY_GROUP) - first}
                         : (Slice){0};
}

static void clear_sums(const GravityProblem *problem, Device *device, Slice sources) {
    Slice groups = common_groups(sources, sources);
    int64_t words = gravity_words(1, problem->with_potential);
    device_fill(device, problem->sums + groups.first * words, 0,
                groups.count * words * sizeof *problem->sums);
}

static Status return_sums(const Pairs *self, Team *team) {
    const GravityProblem *problem = &self->problem;
    const TileShare *shares = self->shares.ranks;
    int rank = team->comm->rank, ranks = team->comm->size;
    int64_t words = gravity_words(1, problem->with_potential), arriving = 0;
    for (int side = 0; side < BLOCK_SIDES; ++side)
        for (int r = 0; r < ranks; ++r) {
            self->to[side][r] =
                r == rank ? (Slice){0} : common_groups(shares[rank].sides[side], self->sources[r]);
            self->from[side][r] = (Slice){
                arriving, r == rank ? 0 : common_groups(shares[r].sides[side], problem->own_sources).count};
            arriving += self->from[side][r].count;
        }
    TRY(team_reserve(team, self->inbox, arriving * words * sizeof *problem->sums));
    for (int side = 0; side < BLOCK_SIDES; ++side)
        TRY(team_begin_trade(team, problem->sums, self->to[side], self->inbox->memory, self->from[side],
                             words * sizeof *problem->sums));
    TRY(team_end_trades(team));
    for (int side = 0; side < BLOCK_SIDES; ++side)
        for (int r = 0; r < ranks; ++r) {
            RowsAdd add = {.count = self->from[side][r].count * words,
                           .from = (int64_t *)self->inbox->memory + self->from[side][r].first * words,
                           .to = problem->sums +
                                 common_groups(shares[r].sides[side], problem->own_sources).first * words};
            if (add.count) LAUNCH(team->device, rows_add, &add);
        }
    return OK;
}

/* Packs the sources of some columns of tiles, and computes the given ones. Returns the time that a CPU took.
 */
static double compute(Pairs *self, Device *device, Slice columns, Tiles tiles) {
    GravityProblem *problem = &self->problem;
    double start = clock_now();
    int64_t side = tile_side(problem->sources), end = columns.first + columns.count;
    problem->packing = (Slice){columns.first * side,
                               (end == self->shares.columns ? gravity_stride(problem->sources) : end * side) -
                                   columns.first * side};
    problem->tiles = tiles;
    if (self->sliver) problem->tiles.count = smaller(tiles.count, 1);
    LAUNCH(device, gravity_pack, problem);
    LAUNCH(device, gravity_pairs, problem);
    return clock_now() - start;
}

static Tiles triangle_of(Slice columns) {
    return (Tiles){.count = columns.count * (columns.count + 1) / 2, .corner = columns.first};
}

/* The rank's own triangle is computed while the other sources travel. */
static Status share_pairs(Pairs *self, Team *team) {
    GravityProblem *problem = &self->problem;
    const TileShare *own = &self->shares.ranks[team->comm->rank];
    TRY(send_positions(self, team));
    clear_sums(problem, team->device, problem->own_sources);
    for (int side = 0; side < BLOCK_SIDES; ++side) clear_sums(problem, team->device, own->sides[side]);
    double seconds =
        own->triangle.count ? compute(self, team->device, own->triangle, triangle_of(own->triangle)) : 0;
    TRY(team_end_trades(team));
    seconds += compute(self, team->device, (Slice){0, self->shares.columns}, self->shares.block);
    double start = clock_now();
    LAUNCH(team->device, gravity_tracers, problem);
    seconds += clock_now() - start;
    TRY(return_sums(self, team));
    if (!team->adapts || self->sliver) return OK;
    TRY(tile_shares_follow(&self->shares, seconds));
    return tile_shares_deal(&self->shares, self->sources);
}

Status pairs_add(Pairs *self, BodySystem *system, unsigned wanted, bool adds) {
    Team *team = system->team;
    GravityProblem *problem = &self->problem;
    problem->with_potential = wanted & GIVES_POTENTIAL;
    problem->adds = adds;
    problem->evaluation = system->evaluation;
    LAUNCH(team->device, gravity_publish, problem);
    if (team->comm->size > 1) {
        TRY(share_pairs(self, team));
    } else {
        compute(self, team->device, self->shares.ranks->triangle, triangle_of(self->shares.ranks->triangle));
        LAUNCH(team->device, gravity_tracers, problem);
    }
    LAUNCH(team->device, gravity_collect, problem);
    return OK;
}

Status pairs_warm_up(const Pairs *self, BodySystem *system) {
    Pairs sliver = *self;
    sliver.sliver = true;
    sliver.problem.bodies.count = smaller(sliver.problem.bodies.count, sliver.problem.own_sources.count + 1);
    TRY(pairs_add(&sliver, system, GIVES_ACCELERATION, false));
    return pairs_add(&sliver, system, GIVES_ACCELERATION | GIVES_POTENTIAL, false);
}
