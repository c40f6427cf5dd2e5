#include "workloads/nbody/forces/direct/pairs.h"
#include "base/clock.h"
#include "math/gravity.h"
#include "math/real.h"

/* What one rank holds. */
typedef struct {
    int64_t sources, tracers;
    int64_t heaviest; /* among its own sources */
    double largest_mass, second_mass;
} Census;

static void offer_mass(Census *census, double mass, int64_t source) {
    if (mass <= census->second_mass) return;
    census->second_mass = fmax(census->second_mass, fmin(mass, census->largest_mass));
    if (mass <= census->largest_mass) return;
    census->largest_mass = mass;
    census->heaviest = source;
}

/* Fills `order`, and moves the sources' masses to the front. */
static Census sort_out(double *mass, int64_t count, int64_t *order) {
    Census census = {0};
    for (int64_t i = 0; i < count; ++i) census.tracers += !(mass[i] > 0);
    for (int64_t i = 0, next_tracer = count - census.tracers; i < count; ++i) {
        if (mass[i] > 0) {
            offer_mass(&census, mass[i], census.sources);
            mass[census.sources] = mass[i];
            order[census.sources++] = i;
        } else {
            order[next_tracer++] = i;
        }
    }
    return census;
}

static void number_sources(Pairs *self, const Comm *comm, const Census *ranks) {
    Census all = {0};
    for (int r = 0; r < comm->size; ++r) {
        self->sources[r] = (Slice){all.sources, ranks[r].sources};
        offer_mass(&all, ranks[r].largest_mass, all.sources + ranks[r].heaviest);
        offer_mass(&all, ranks[r].second_mass, 0);
        all.sources += ranks[r].sources;
        all.tracers += ranks[r].tracers;
    }
    GravityProblem *problem = &self->problem;
    problem->sources = all.sources;
    problem->tracers = all.tracers;
    problem->own_sources = self->sources[comm->rank];
    problem->heaviest = all.heaviest;
    problem->mass_exponent = all.sources ? ilogb(all.largest_mass) : 0;
    problem->second_exponent = all.sources > 1 ? ilogb(all.second_mass) : problem->mass_exponent;
}

/* The whole groups that hold the sums of these sources. */
static Slice words_of(Slice sources, bool with_potential) {
    int64_t end = gravity_words(sources.first + sources.count, with_potential);
    int64_t first =
        sources.count ? gravity_words(sources.first / GRAVITY_GROUP * GRAVITY_GROUP, with_potential) : end;
    return (Slice){first, end - first};
}

Status pairs_allocate(Pairs *self, BodySystem *system) {
    Team *team = system->team;
    const NbodyConfig *config = system->config;
    int64_t sources = system->masses.sources;
    *self = (Pairs){.problem = {.precision = (Precision)config->precision,
                                .G = config->G,
                                .softening = config->softening,
                                .bodies = system->columns,
                                .first_row = system->set.rows.first},
                    .adapts = team->adapts};
    GravityProblem *problem = &self->problem;
    TRY(POOL_ALLOCATE(&team->pool, self->sources, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, self->words, team->comm->size));
    TRY(tile_shares_create(&self->shares, team, sources));
    TRY(DEVICE_ALLOCATE(team->device, problem->source_mass, sources));
    TRY(DEVICE_ALLOCATE(team->device, problem->source_position, 3 * sources));
    TRY(DEVICE_ALLOCATE(team->device, problem->sums, gravity_words(sources, true)));
    TRY(DEVICE_ALLOCATE(team->device, problem->order, problem->bodies.count));
    problem->own_sums = problem->sums;
    /* One slice may hold all the sources, and start anywhere in a group. */
    int64_t own = smaller(problem->bodies.count, sources) + GRAVITY_GROUP;
    if (team->comm->size > 1) TRY(DEVICE_ALLOCATE(team->device, problem->own_sums, gravity_words(own, true)));
    problem->packed = device_allocate(team->device, 4 * gravity_stride(sources),
                                      real_bytes(problem->precision), MEMORY_DEVICE);
    problem->scratch =
        problem->packed ? device_allocate(team->device, 1, GRAVITY_SCRATCH, MEMORY_DEVICE) : NULL;
    if (!problem->scratch) return FAILED;
    system->origin = ((const GravityFrame *)problem->scratch)->origin;
    return OK;
}

Status pairs_load(Pairs *self, BodySystem *system) {
    SCOPED_POOL pool = {0};
    Team *team = system->team;
    GravityProblem *problem = &self->problem;
    problem->fault = system->fault;
    int64_t count = problem->bodies.count, *order = NULL;
    double *mass = NULL;
    Census *ranks = NULL;
    TRY(POOL_ALLOCATE(&pool, order, count));
    TRY(POOL_ALLOCATE(&pool, mass, count));
    TRY(POOL_ALLOCATE(&pool, ranks, team->comm->size));
    TRY(team_copy(team, mass, problem->bodies.mass, count * sizeof *mass));
    Census mine = sort_out(mass, count, order);
    TRY(comm_gather(team->comm, &mine, ranks, sizeof mine));
    number_sources(self, team->comm, ranks);
    if (problem->sources != self->shares.sources)
        return FAIL(FAILED, "the masses have changed while they were read");
    for (int r = 0; r < team->comm->size; ++r) self->shares.tracers[r] = ranks[r].tracers;
    problem->tiles = tile_shares_own(&self->shares, team);
    TRY(TEAM_UPLOAD(team, problem->order, order, count));
    TRY(TEAM_UPLOAD(team, problem->source_mass + problem->own_sources.first, mass, mine.sources));
    return team_gather(team, problem->source_mass, sizeof *mass, self->sources);
}

Status pairs_add(Pairs *self, BodySystem *system, unsigned wanted, bool adds) {
    Team *team = system->team;
    GravityProblem *problem = &self->problem;
    problem->with_potential = wanted & GIVES_POTENTIAL;
    problem->adds = adds;
    problem->evaluation = system->evaluation;
    LAUNCH(team->device, gravity_publish, problem);
    TRY(team_gather(team, problem->source_position, 3 * sizeof(double), self->sources));
    double start = clock_now();
    LAUNCH(team->device, gravity_pack, problem);
    LAUNCH(team->device, gravity_pairs, problem);
    LAUNCH(team->device, gravity_tracers, problem);
    if (self->adapts) {
        TRY(tile_shares_follow(&self->shares, team, clock_now() - start));
        problem->tiles = tile_shares_own(&self->shares, team);
    }
    if (team->comm->size > 1) {
        for (int r = 0; r < team->comm->size; ++r)
            self->words[r] = words_of(self->sources[r], problem->with_potential);
        TRY(team_sum_scatter(team, problem->sums, self->words, problem->own_sums));
    }
    LAUNCH(team->device, gravity_collect, problem);
    return OK;
}

Status pairs_warm_up(const Pairs *self, BodySystem *system) {
    Pairs sliver = *self;
    sliver.adapts = false;
    sliver.problem.tiles.count = smaller(sliver.problem.tiles.count, 1);
    sliver.problem.bodies.count = smaller(sliver.problem.bodies.count, sliver.problem.own_sources.count + 1);
    TRY(pairs_add(&sliver, system, GIVES_ACCELERATION, false));
    return pairs_add(&sliver, system, GIVES_ACCELERATION | GIVES_POTENTIAL, false);
}
