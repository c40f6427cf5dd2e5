/* Gravity has the same bits however it is split. Each team of the first 2, 3, 7 and 16 ranks takes some steps
 * with random shares and costs, and starts again from its own state on the way.
 *
 * Usage: mpirun -np 16 test_splits [FOLDER], with the folder of a GPU module. */
#include "check.h"
#include "device/module.h"
#include "math/digest.h"
#include "math/philox.h"
#include "workloads/nbody/system.h"
#include <stdio.h>

enum { RANK_LIMIT = 16, STEPS = 3 };
typedef enum { HALO, CLUMPS, LINE, ONE_PLACE, FEW, FAR_BODY, LAYOUTS } Layout;
static const int64_t counts[LAYOUTS] = {5000, 4300, 4500, 2500, 5, 4100};

typedef struct {
    Layout layout;
    Precision precision;
    int method;
} Case;

static Device device;

static void make_body(Layout layout, int64_t row, double x[3], double v[3], double *mass) {
    Draws draws = {.seed = (uint64_t)(row * LAYOUTS + layout)};
    bool stacked = layout == ONE_PLACE && row % 5 < 2;
    for (int c = 0; c < 3; ++c) {
        x[c] = stacked ? 0.3 : draw_normal(&draws);
        v[c] = stacked ? 0 : draw_normal(&draws);
        if (layout == HALO) x[c] *= row % 100 ? 0.1 : 300;
        if (layout == CLUMPS && row % 2) x[c] += 40;
        if (layout == LINE && c) x[c] = v[c] = 0;
        if (layout == FAR_BODY && row == 17) x[c] = 1e12 / sqrt(3);
    }
    *mass = layout == CLUMPS && row % 7 == 0 ? 0 : draw_uniform(&draws) / (double)counts[layout];
}

static Status fill(BodySystem *system, Layout layout) {
    const FieldSet *set = &system->set;
    double *x = NULL, *v = NULL, *mass = NULL;
    Slice own = {0, set->rows.count};
    TRY(POOL_ALLOCATE(&set->team->pool, x, 3 * own.count));
    TRY(POOL_ALLOCATE(&set->team->pool, v, 3 * own.count));
    TRY(POOL_ALLOCATE(&set->team->pool, mass, own.count));
    for (int64_t i = 0; i < own.count; ++i)
        make_body(layout, set->rows.first + i, x + 3 * i, v + 3 * i, mass + i);
    TRY(fields_load(set, NULL));
    TRY(fields_put(set, POSITION, own, x));
    TRY(fields_put(set, VELOCITY, own, v));
    return fields_put(set, MASS, own, mass);
}

static Status start(BodySystem *system) {
    system->columns = system_columns(&system->set);
    TRY(system_weigh(system));
    TRY(nbody_integrators[0]->allocate(NULL, system));
    TRY(forces_allocate(system));
    TRY(forces_load(system));
    return nbody_integrators[0]->load(NULL, system);
}

static Status step(BodySystem *system, int64_t count, Draws *draws) {
    Fault fault;
    TRY(nbody_integrators[0]->advance(NULL, system, (Steps){.count = count, .dt = 0.05, .finish = true},
                                      &fault, NULL));
    if (fault.found) return FAIL(FAILED, "a force is not finite");
    int64_t cost = (int64_t)exp(30 * draw_uniform(draws));
    return system->domain && system->set.rows.count
               ? TEAM_UPLOAD(system->team, system->domain->cuts.costs, &cost, 1)
               : OK;
}

static Status find_checksum(const FieldSet *set, uint64_t *sum) {
    *sum = 0;
    for (int k = 0; k < set->field_count; ++k) {
        uint64_t *words = NULL;
        int columns = set->fields[k].columns;
        TRY(fields_download(set, k, &set->team->pool, &words));
        for (int64_t i = 0; i < set->rows.count * columns; ++i)
            *sum += digest_word(words[i], (set->rows.first * columns + i) * NBODY_ARRAYS + k);
    }
    return comm_add_checksum(set->team->comm, sum);
}

static Status run(Team *team, Case c, uint64_t *checksum) {
    NbodyConfig *config = NULL;
    Draws draws = {.seed = (uint64_t)(team->comm->rank * LAYOUTS + c.layout)};
    TRY(POOL_ALLOCATE(&team->pool, config, 1));
    for (const Parameter *row = nbody_parameters; row->name; ++row) TRY(parameter_reset(row, config));
    config->G = 1;
    config->softenings.values[0] = 0.05;
    config->method = c.method;
    config->precision = c.precision;
    BodySystem system = {
        .config = config, .team = team, .set = {.fields = nbody_arrays, .field_count = NBODY_ARRAYS}};
    TRY(system_choose_forces(&system));
    TRY(fields_allocate(&system.set, team, counts[c.layout]));
    TRY(fill(&system, c.layout));
    TeamMark mark = team_mark(team);
    TRY(start(&system));
    TRY(step(&system, 0, &draws));
    for (int k = 0; k < STEPS; ++k) {
        if (team->comm->size > 1 && k == (team->comm->size + (int)c.layout) % STEPS) {
            TRY(system_restore_order(&system));
            team_rewind(team, mark);
            TRY(start(&system));
        }
        TRY(step(&system, 1, &draws));
    }
    TRY(system_restore_order(&system));
    return find_checksum(&system.set, checksum);
}

static Status run_on(Comm *comm, Case c, uint64_t *checksum) {
    double shares[RANK_LIMIT], sum = 0;
    Draws draws = {.seed = (uint64_t)((comm->size * LAYOUTS + c.layout) * 2 + c.precision)};
    for (int r = 0; r < comm->size; ++r) sum += shares[r] = exp(draw_normal(&draws));
    for (int r = 0; r < comm->size; ++r) shares[r] /= sum;
    Team team;
    Status status = team_open(&team, comm, &device, shares);
    status = comm_agree(comm, status == OK ? run(&team, c, checksum) : status);
    team_close(&team);
    return status;
}

/* Only the first rank has the checksum of one rank. */
static Status check_split(Comm *comm, uint64_t alone[LAYOUTS][2][2]) {
    for (int k = 0; k < LAYOUTS * 4; ++k) {
        Case c = {.layout = (Layout)(k / 4), .precision = k / 2 % 2 ? F32 : F64, .method = k % 2};
        if (!c.method && (c.layout + c.precision) % 3 != 1) continue;
        uint64_t checksum = 0, *expected = &alone[c.layout][c.precision][c.method];
        TRY(run_on(comm, c, comm->size == 1 ? expected : &checksum));
        if (comm->size > 1 && comm->rank == 0 && checksum != *expected)
            return FAIL(FAILED, "layout %d in precision %d by method %d differs on %d ranks", c.layout,
                        c.precision, c.method, comm->size);
    }
    return OK;
}

static Status check_all(Comm *world) {
    static const int sizes[] = {1, 2, 3, 7, RANK_LIMIT};
    uint64_t alone[LAYOUTS][2][2] = {0};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes && sizes[k] <= world->size; ++k) {
        Comm part;
        TRY(comm_open_part(world, world->rank < sizes[k], &part));
        Status status = part.size ? comm_agree(&part, check_split(&part, alone)) : OK;
        comm_close(&part);
        TRY(status);
    }
    return OK;
}

static bool find_backend(const char *folder, const Backend **backend) {
    CpuLevel level = {0};
    Card card;
    const char *why = NULL;
    if (folder) setenv("SIMGPU_MODULE_PATH", folder, true);
    if (folder) return module_load_gpu(backend) == OK && (*backend)->list_cards(&card, 1, &why);
    bool found = module_cpu_level(&level) == OK;
    *backend = level.backend;
    return found;
}

int main(int argc, char **argv) {
    const Backend *backend = NULL;
    if (!find_backend(argc > 1 ? argv[1] : NULL, &backend)) return SKIPPED;
    Comm world;
    MPI_Init(&argc, &argv);
    comm_open(&world, MPI_COMM_WORLD);
    Status status = device_open(&device, backend, 0, 1, backend->name);
    status = comm_agree(&world, status == OK ? check_all(&world) : status);
    if (status != OK && world.rank == 0) printf("%s\n", status_message());
    device_close(&device);
    comm_close(&world);
    MPI_Finalize();
    return (int)status;
}
