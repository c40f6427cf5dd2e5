#include "workloads/nbody/gravity.h"
#include "base/clock.h"
#include "engine/trial.h"
#include "math/gravity.h"
#include "math/philox.h"
#include "math/real.h"

static double sum_bytes(bool with_potential) {
    return gravity_planes(with_potential) * (double)sizeof(int64_t);
}

double gravity_source_bytes(void) {
    return sum_bytes(true);
}

double gravity_rank_bytes(int64_t sources) {
    return (double)(sources + 3 * (int64_t)GRAVITY_GROUP) * (8 * sizeof(double) + sum_bytes(true)) +
           2 * GRAVITY_SCRATCH;
}

double gravity_exchange_bytes(int64_t sources) {
    return (double)sources * (3 * sizeof(double) + sum_bytes(false));
}

/* What one rank holds. */
typedef struct {
    int64_t sources, tracers;
    int64_t heaviest; /* among its own sources */
    double largest_mass, second_mass;
} Census;

static void offer_mass(Census *census, double mass, int64_t source) {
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

static void number_sources(Gravity *gravity, const Census *ranks) {
    Census all = {0};
    for (int r = 0; r < gravity->team->comm->size; ++r) {
        gravity->sources[r] = (Slice){all.sources, ranks[r].sources};
        offer_mass(&all, ranks[r].largest_mass, all.sources + ranks[r].heaviest);
        offer_mass(&all, ranks[r].second_mass, 0);
        all.sources += ranks[r].sources;
        all.tracers += ranks[r].tracers;
    }
    GravityProblem *problem = &gravity->problem;
    problem->sources = all.sources;
    problem->tracers = all.tracers;
    problem->own_sources = gravity->sources[gravity->team->comm->rank];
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

static Status allocate_shared(Gravity *gravity) {
    GravityProblem *problem = &gravity->problem;
    Device *device = gravity->team->device;
    TRY(DEVICE_ALLOCATE(device, problem->source_mass, problem->sources));
    TRY(DEVICE_ALLOCATE(device, problem->source_position, 3 * problem->sources));
    TRY(DEVICE_ALLOCATE(device, problem->sums, gravity_words(problem->sources, true)));
    TRY(DEVICE_ALLOCATE(device, problem->order, problem->bodies.count));
    TRY(DEVICE_ALLOCATE(device, problem->fault, 1));
    problem->own_sums = problem->sums;
    if (gravity->team->comm->size > 1)
        TRY(DEVICE_ALLOCATE(device, problem->own_sums, words_of(problem->own_sources, true).count));
    problem->packed = device_allocate(device, 4 * gravity_stride(problem->sources),
                                      real_bytes(problem->precision), MEMORY_DEVICE);
    problem->scratch = problem->packed ? device_allocate(device, 1, GRAVITY_SCRATCH, MEMORY_DEVICE) : NULL;
    if (!problem->scratch) return FAILED;
    device_fill(device, problem->fault, (uint8_t)GRAVITY_NO_FAULT, sizeof *problem->fault);
    return OK;
}

static Status set_up(Gravity *gravity, Pool *temporary) {
    Team *team = gravity->team;
    GravityProblem *problem = &gravity->problem;
    int64_t count = problem->bodies.count, *order = NULL;
    double *mass = NULL;
    Census *ranks = NULL;
    TRY(POOL_ALLOCATE(temporary, order, count));
    TRY(POOL_ALLOCATE(temporary, mass, count));
    TRY(POOL_ALLOCATE(temporary, ranks, team->comm->size));
    TRY(team_copy(team, mass, problem->bodies.mass, count * sizeof *mass));
    Census mine = sort_out(mass, count, order);
    TRY(comm_gather(team->comm, &mine, ranks, sizeof mine));
    number_sources(gravity, ranks);
    TRY(tile_shares_create(&gravity->shares, team, problem->sources));
    for (int r = 0; r < team->comm->size; ++r) gravity->shares.tracers[r] = ranks[r].tracers;
    problem->tiles = tile_shares_own(&gravity->shares, team);
    gravity->adapts = team->adapts;

    TRY(allocate_shared(gravity));
    TRY(team_copy(team, problem->order, order, count * sizeof *order));
    TRY(team_copy(team, problem->source_mass + problem->own_sources.first, mass,
                  mine.sources * sizeof *mass));
    return team_gather(team, problem->source_mass, sizeof *mass, gravity->sources);
}

Status gravity_create(Gravity *gravity, Team *team, GravityLaw law, BodyColumns bodies, int64_t first_row) {
    *gravity = (Gravity){.team = team,
                         .problem = {.precision = law.precision,
                                     .G = law.G,
                                     .softening = law.softening,
                                     .bodies = bodies,
                                     .first_row = first_row}};
    TRY(POOL_ALLOCATE(&team->pool, gravity->sources, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, gravity->words, team->comm->size));
    Pool temporary = {0};
    Status status = set_up(gravity, &temporary);
    pool_clear(&temporary);
    return status;
}

Status gravity_evaluate(Gravity *gravity, bool with_potential) {
    Team *team = gravity->team;
    GravityProblem *problem = &gravity->problem;
    problem->with_potential = with_potential;
    LAUNCH(team->device, gravity_publish, problem);
    TRY(team_gather(team, problem->source_position, 3 * sizeof(double), gravity->sources));
    double start = clock_now();
    LAUNCH(team->device, gravity_pack, problem);
    LAUNCH(team->device, gravity_pairs, problem);
    LAUNCH(team->device, gravity_tracers, problem);
    if (gravity->adapts) {
        TRY(tile_shares_follow(&gravity->shares, team, clock_now() - start));
        problem->tiles = tile_shares_own(&gravity->shares, team);
    }
    if (team->comm->size > 1) {
        for (int r = 0; r < team->comm->size; ++r)
            gravity->words[r] = words_of(gravity->sources[r], with_potential);
        TRY(team_sum_scatter(team, problem->sums, gravity->words, problem->own_sums));
    }
    LAUNCH(team->device, gravity_collect, problem);
    ++problem->evaluation;
    return OK;
}

const double *gravity_origin(const Gravity *gravity) {
    return ((const GravityFrame *)gravity->problem.scratch)->origin;
}

Status gravity_warm_up(Gravity *gravity) {
    Gravity sliver = *gravity;
    sliver.adapts = false;
    sliver.problem.tiles.count = smaller(sliver.problem.tiles.count, 1);
    sliver.problem.bodies.count = smaller(sliver.problem.bodies.count, sliver.problem.own_sources.count + 1);
    TRY(gravity_evaluate(&sliver, false));
    TRY(gravity_evaluate(&sliver, true));
    GravityFault ignored;
    return gravity_take_fault(sliver.team, sliver.problem.fault, &sliver.problem.evaluation, &ignored);
}

Status gravity_take_fault(Team *team, uint64_t *word, uint64_t *evaluation, GravityFault *fault) {
    uint64_t code = GRAVITY_NO_FAULT;
    TRY(team_total(team, &code, word, 1, MPI_INT64_T, MPI_MIN));
    if (code != GRAVITY_NO_FAULT) device_fill(team->device, word, (uint8_t)GRAVITY_NO_FAULT, sizeof code);
    *fault = (GravityFault){code != GRAVITY_NO_FAULT, (int64_t)(code >> ROW_BITS),
                            (int64_t)(code & ((UINT64_C(1) << ROW_BITS) - 1))};
    *evaluation = 0;
    return OK;
}

/* The best of a few evaluations of random bodies. */
static Status time_trial(Team *alone, Precision precision, int64_t count, double *seconds) {
    double *host = NULL, *memory = NULL;
    TRY(POOL_ALLOCATE(&alone->pool, host, 4 * count));
    TRY(DEVICE_ALLOCATE(alone->device, memory, 8 * count));
    Draws draws = {0};
    for (int64_t k = 0; k < 4 * count; ++k) host[k] = 1 + draw_uniform(&draws);
    TRY(team_copy(alone, memory, host, 4 * count * sizeof *host));
    BodyColumns bodies = {count, .position = memory, .mass = memory + 3 * count,
                          .acceleration = memory + 4 * count, .potential = memory + 7 * count};
    Gravity gravity;
    TRY(gravity_create(&gravity, alone, (GravityLaw){precision, 1, 0.01}, bodies, 0));
    Trial trial = {alone};
    while (trial_again(&trial)) TRY(gravity_evaluate(&gravity, false));
    TRY(trial.status);
    *seconds = trial.seconds;
    device_release_all(alone->device);
    return OK;
}

Status gravity_measure(Team *alone, Precision precision, int64_t bodies, double *speed) {
    for (int64_t count = smaller(bodies, 1024);; count = smaller(bodies, 2 * count)) {
        double seconds = 0;
        TRY(time_trial(alone, precision, count, &seconds));
        *speed = gravity_effort(count, 0) / seconds;
        if (count == bodies || seconds > 2e-3) return OK;
    }
}
