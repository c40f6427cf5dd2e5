/* The matter's power spectrum in an output. Two meshes half a cell apart cancel the strongest aliases
 * (Sefusatti et al. 2016). In open space, the least cube round the bodies stands for the box. */
#include "engine/fourier/problem.h"
#include "engine/mesh.h"
#include "io/snapshots/gadget_header.h"
#include "math/exact.h"
#include "workloads/nbody/analysis/analysis.h"
#include "workloads/nbody/io/io.h"

/* A shell has a peak, two limbs and a count of its modes. */
enum { SHELL_WORDS = 4 };

typedef struct {
    Mesh mesh;
    int64_t shells, *sums;
    double side, mass, shot_noise;
} Spectrum;

typedef struct {
    ExactSum sums[2];
    double unit;
} Moments;

static Status add_moments(void *context, Slice rows, const void *values) {
    Moments *self = context;
    for (int64_t k = 0; k < rows.count; ++k) {
        double mass = ((const double *)values)[k] / self->unit;
        exact_add(self->sums, mass);
        exact_add(self->sums + 1, mass * mass);
    }
    exact_normalise(self->sums);
    exact_normalise(self->sums + 1);
    return OK;
}

static Status weigh(Spectrum *self, const BodySystem *bodies) {
    const Masses *masses = &bodies->masses;
    Moments moments = {.unit = masses->most};
    double sum = (double)masses->sources, squares = sum;
    if (masses->lightest != masses->most) {
        TRY(fields_scan(&bodies->set, MASS, add_moments, &moments));
        if (bodies->set.placement != ROWS_REPLICATED)
            TRY(team_reduce(bodies->team, moments.sums, 2 * EXACT_WORDS, MPI_INT64_T, MPI_SUM));
        sum = exact_value(moments.sums), squares = exact_value(moments.sums + 1);
    }
    self->mass = sum * masses->most;
    self->shot_noise = pow(self->side, 3) * squares / (sum * sum);
    return OK;
}

static Status find_modes(Spectrum *self, const BodySystem *bodies) {
    Mesh *mesh = &self->mesh;
    BodyColumns own = matter_share(bodies);
    Box bounds;
    TRY(matter_bounds(bodies, &bounds));
    for (int c = 0; c < 3; ++c)
        self->side = fmax(self->side, bounds.high[c] - (mesh->patch.origin[c] = bounds.low[c]));
    if (self->side == 0) self->side = 1;
    mesh->patch.per_length = mesh->patch.size / self->side;
    TRY(weigh(self, bodies));
    TRY(mesh_cover(mesh, &own, 2));
    TRY(mesh_deposit(mesh, &own, NULL, self->mass, 0));
    for (int c = 0; c < 3; ++c) mesh->patch.origin[c] += 0.5 / mesh->patch.per_length;
    TRY(mesh_deposit(mesh, &own, NULL, self->mass, 1));
    TRY(mesh_transform(mesh, true));
    mesh_filter(mesh, (MeshFilter){.kind = FILTER_INTERLACE, .factor = pow(mesh->patch.size, -3)});
    return OK;
}

static ScaledSums sums_in(const Spectrum *self, int64_t *words) {
    return (ScaledSums){
        .peaks = words, .limbs = words + self->shells, .terms = grid_points(&self->mesh.pencils.grid)};
}

/* Leaves the words of all ranks on the host. */
static Status sum_shells(const Spectrum *self, int64_t *words) {
    Team *team = self->mesh.team;
    int64_t shells = self->shells;
    FftBin bin = {.modes = mesh_modes(&self->mesh),
                  .kind = BIN_POWER,
                  .fields = 1,
                  .of_real = true,
                  .shells = {0, shells},
                  .round = FIND_PEAKS,
                  .sums = sums_in(self, self->sums),
                  .counts = (double *)self->sums + 3 * shells};
    device_fill(team->device, self->sums, 0, SHELL_WORDS * shells * sizeof *words);
    LAUNCH(team->device, fft_bin, &bin);
    TRY(team_combine(team, bin.sums.peaks, shells, MPI_INT64_T, MPI_MAX));
    bin.round = ADD_TERMS;
    LAUNCH(team->device, fft_bin, &bin);
    TRY(team_copy(team, words, self->sums, SHELL_WORDS * shells * sizeof *words));
    TRY(team_reduce(team, words + shells, 2 * (int)shells, MPI_INT64_T, MPI_SUM));
    return team_reduce(team, words + 3 * shells, (int)shells, MPI_DOUBLE, MPI_SUM);
}

static Status write_shells(const Spectrum *self, const BodySystem *bodies, const PowerTable *linear,
                           Output *output) {
    SCOPED_POOL pool = {0};
    int64_t shells = self->shells, *words = NULL, *modes = NULL;
    double *columns = NULL,
           growth = linear->count ? expansion_growth(&bodies->expansion, bodies->config->time).first : 0;
    const List *units = &bodies->config->units;
    double unit = units->count ? units->values[UNIT_LENGTH] / MEGAPARSEC_CGS : 1; /* the table is in Mpc/h */
    OutputArray noise;
    TRY(POOL_ALLOCATE(&pool, words, SHELL_WORDS * shells));
    TRY(POOL_ALLOCATE(&pool, modes, shells));
    TRY(POOL_ALLOCATE(&pool, columns, 3 * shells));
    TRY(sum_shells(self, words));
    ScaledSums sums = sums_in(self, words);
    for (int64_t shell = 0; shell < shells; ++shell) {
        double k = columns[shell] = (double)shell * (2 * M_PI / self->side), count = 0;
        memcpy(&count, words + 3 * shells + shell, sizeof count);
        modes[shell] = (int64_t)count;
        columns[shells + shell] = scaled_sum(&sums, shell) / fmax(count, 1) * pow(self->side, 3);
        columns[2 * shells + shell] =
            linear->count && shell ? growth * growth * power_table_at(linear, k / unit) / pow(unit, 3) : 0;
    }
    TRY(output_shared(output, nbody_arrays[SHELL_K].name, ELEMENT_F64, shells, columns));
    TRY(output_shared(output, nbody_arrays[SHELL_MODES].name, ELEMENT_I64, shells, modes));
    TRY(output_shared(output, nbody_arrays[SHELL_POWER].name, ELEMENT_F64, shells, columns + shells));
    if (linear->count)
        TRY(output_shared(output, nbody_arrays[LINEAR_POWER].name, ELEMENT_F64, shells,
                          columns + 2 * shells));
    TRY(output_flat(output, nbody_arrays[SHOT_NOISE].name, ELEMENT_F64, false, 0, NULL, &noise));
    return output_rows(&noise, (Slice){0, output->comm->rank == 0}, &self->shot_noise);
}

Status spectrum_save(BodySystem *bodies, const PowerTable *linear, Output *output) {
    Team *team = bodies->team;
    Grid grid = mesh_grid((Precision)bodies->config->precision, bodies->config->spectrum_mesh);
    Spectrum *self = NULL;
    if (!bodies->masses.sources) return FAIL(BAD_INPUT, "spectrum_mesh needs bodies with mass");
    if (output) TRY(system_deal_out(bodies));
    TeamMark mark = team_mark(team);
    TRY(POOL_ALLOCATE(&team->device->buffers, self, 1));
    TRY(mesh_allocate(&self->mesh, team, grid, 2, true));
    self->shells = (int64_t)grid_shells(&grid);
    TRY(DEVICE_ALLOCATE(team->device, self->sums, SHELL_WORDS * self->shells));
    if (output) TRY(find_modes(self, bodies));
    if (output) TRY(write_shells(self, bodies, linear, output));
    team_rewind(team, mark);
    return OK;
}
