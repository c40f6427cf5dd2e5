#include "workloads/fft/spectra.h"
#include "io/arrays/sequence.h"
#include "math/spectra.h"

enum { CSV_CELL_LIMIT = 1 << 22, CSV_COLUMN_LIMIT = 16000, PIECE = 1024 };

static int parts_of(const Spectra *spectra, int k) {
    return spectra->problem->operation == CROSS_SPECTRUM && k == 0 ? 2 : 1;
}

Status spectra_plan(Spectra *spectra, const Problem *problem, Job *job, Plan *plan) {
    bool energy = problem->operation == ENERGY_SPECTRUM;
    *spectra = (Spectra){.problem = problem,
                         .count = problem->operation == SPECTRUM ? 1
                                  : problem->grid.real           ? 3
                                                                 : 2};
    for (int k = 0; k < spectra->count; ++k) {
        spectra->arrays[k] = (energy ? FFT_ENERGY : FFT_POWER) + k;
        spectra->columns += parts_of(spectra, k);
    }
    double columns = (double)problem_items(problem) * spectra->columns;
    plan->result_bytes = columns * (double)problem->shells * sizeof(double);
    if (columns + 2 > CSV_COLUMN_LIMIT || (columns + 2) * (double)problem->shells > CSV_CELL_LIMIT)
        return job_warn(job,
                        "there will be no spectrum.csv, which takes up to %d columns and 2^22 cells; "
                        "result.h5 has it all",
                        CSV_COLUMN_LIMIT);
    plan->views = "spectrum.csv";
    return OK;
}

Status spectra_begin(Spectra *spectra, Output *output) {
    const Problem *problem = spectra->problem;
    Sequence multiples = {0, problem->shell_width};
    Array waves = array_of_sequence(&(Field){FIELD(fft_arrays[FFT_K].name, 1)}, problem->shells, &multiples);
    TRY(output_copy(output, fft_arrays[FFT_K].name, &waves));
    TRY(output_array(output, fft_arrays[FFT_MODES].name, ELEMENT_I64, problem->shells, 1, &spectra->modes));
    for (int k = 0; k < spectra->count; ++k)
        TRY(output_flat(output, fft_arrays[spectra->arrays[k]].name, ELEMENT_F64, parts_of(spectra, k) == 2,
                        problem->result_rank, problem->result_shape, &spectra->outputs[k]));
    return OK;
}

/* The mean square of the window. */
static double window_power(const Problem *problem) {
    double power = 1;
    for (int axis = 0; problem->windowed && axis < 3; ++axis)
        power *= problem->grid.length[axis] > 2 ? 0.375 : 1 / (double)problem->grid.length[axis];
    return power;
}

static double mean_energy(const Part *part, const Sums *sums, int64_t item) {
    const Problem *problem = part->problem;
    double energy = 0;
    for (int64_t c = 0; c < problem->planar * problem->interleaved; ++c) {
        int64_t grid = problem->planar > 1 ? c * part_items(part) + item : item * problem->interleaved + c;
        double mean =
            scaled_sum(&sums->means, grid * (part_is_folded(part) ? 2 : 1)) / (double)sums->means.terms;
        energy += mean * mean / 2;
    }
    return energy;
}

/* The columns of one shell of one item. */
static void find_columns(const Part *part, const Sums *sums, Slice shells, int64_t item, int64_t shell,
                         double row[COLUMN_LIMIT]) {
    const Problem *problem = part->problem;
    int count = bin_sum_count(problem_bin_kind(problem));
    double found[BIN_SUM_LIMIT] = {0}, points = (double)grid_points(&problem->grid),
           modes = fmax(sums->counts[shell], 1);
    for (int q = 0; q < count; ++q) {
        int64_t k = (item * count + q) * shells.count + shell;
        found[q] =
            (sums->shells.peaks ? scaled_sum(&sums->shells, k) : ((const double *)sums->shells.limbs)[k]) /
            points / points / window_power(problem);
    }
    if (problem->operation == ENERGY_SPECTRUM) {
        row[1] = found[SUM_SOLENOIDAL] / 2 + (shells.first + shell ? 0 : mean_energy(part, sums, item));
        row[2] = found[SUM_COMPRESSIVE] / 2;
        row[0] = row[1] + row[2];
        return;
    }
    double imaginary = problem->grid.real ? 0 : found[SUM_IMAGINARY],
           own = sqrt(found[SUM_FIRST]) * sqrt(found[SUM_SECOND]),
           likeness = own > 0 ? hypot(found[SUM_REAL], imaginary) / own : 0;
    row[0] = found[SUM_REAL] / modes * problem->volume;
    row[1] = imaginary / modes * problem->volume;
    row[2] = isfinite(own) ? fmin(likeness * likeness, 1) : NAN;
    row[3] = found[SUM_IMAGINARY] / modes * problem->volume;
}

/* Some of the part's [items, shells], which lie end to end in the result. */
static Status store_piece(const Spectra *spectra, const Part *part, const Sums *sums, Slice shells,
                          Slice piece) {
    const Problem *problem = part->problem;
    double values[SPECTRUM_LIMIT][2 * PIECE];
    for (int64_t k = 0; k < piece.count; ++k) {
        double row[COLUMN_LIMIT] = {0}, *column = row;
        find_columns(part, sums, shells, (piece.first + k) / shells.count, (piece.first + k) % shells.count,
                     row);
        for (int array = 0; array < spectra->count; ++array)
            for (int c = 0; c < parts_of(spectra, array); ++c)
                if (!isfinite(values[array][k * parts_of(spectra, array) + c] = *column++))
                    return FAIL(FAILED, "the spectrum overflows; %s",
                                problem->grid.precision == F32 ? "use precision=f64" : "choose other units");
    }
    int64_t item = (part->outer.first * problem->inner + part->inner.first) / problem->interleaved +
                   piece.first / shells.count;
    Slice rows = {item * problem->shells + shells.first + piece.first % shells.count, piece.count};
    for (int array = 0; array < spectra->count; ++array)
        TRY(output_rows(&spectra->outputs[array], rows, values[array]));
    return OK;
}

Status spectra_store(const Spectra *spectra, const Part *part, const Sums *sums, Slice shells) {
    Slice all = {0, part_items(part) * shells.count};
    for (Slice piece = {0}; piece.first + piece.count < all.count;) {
        int64_t done = piece.first + piece.count;
        piece = slice_piece(all, done,
                            shells.count < part->problem->shells
                                ? smaller(shells.count - done % shells.count, PIECE)
                                : PIECE);
        TRY(store_piece(spectra, part, sums, shells, piece));
    }
    for (int64_t done = 0; !part->outer.first && !part->inner.first && done < shells.count; done += PIECE) {
        int64_t counts[PIECE];
        Slice piece = slice_piece(shells, done, PIECE);
        for (int64_t k = 0; k < piece.count; ++k) counts[k] = (int64_t)sums->counts[done + k];
        TRY(output_rows(&spectra->modes, piece, counts));
    }
    return OK;
}

/* After k and modes, each item has its columns side by side. */
typedef struct {
    int array, part;
    int64_t item;
} Column;

static Column column_at(const Spectra *spectra, int index) {
    Column column = {.part = (index - 2) % spectra->columns, .item = (index - 2) / spectra->columns};
    while (column.part >= parts_of(spectra, column.array)) column.part -= parts_of(spectra, column.array++);
    return column;
}

static Label column_name(const void *context, int index) {
    const Spectra *spectra = context;
    if (index < 2) return label_print("%s", fft_arrays[FFT_K + index].name);
    Column column = column_at(spectra, index);
    return label_print("%s%s%s", fft_arrays[spectra->arrays[column.array]].name,
                       parts_of(spectra, column.array) == 1 ? ""
                       : column.part                        ? "_imag"
                                                            : "_real",
                       spectra->problem->result_rank > 1 ? label_print("_%d", (int)column.item).text : "");
}

static double cell(const void *context, int64_t shell, int index) {
    const Spectra *spectra = context;
    if (index < 2)
        return index ? (double)spectra->table_modes[shell] : (double)shell * spectra->problem->shell_width;
    Column column = column_at(spectra, index);
    return spectra->table[column.array]
                         [(column.item * spectra->problem->shells + shell) * parts_of(spectra, column.array) +
                          column.part];
}

Status spectra_view(Spectra *spectra, Csv *table) {
    int64_t shells = spectra->problem->shells, items = problem_items(spectra->problem);
    Pool *pool = &spectra->modes.output->pool;
    *table = (Csv){.rows = shells,
                   .columns = (int)items * spectra->columns + 2,
                   .name = column_name,
                   .cell = cell,
                   .context = spectra};
    for (int k = 0; k < spectra->count; ++k) {
        TRY(POOL_ALLOCATE(pool, spectra->table[k], items * shells * parts_of(spectra, k)));
        TRY(output_read_rows(&spectra->outputs[k], (Slice){0, items * shells}, spectra->table[k]));
    }
    TRY(POOL_ALLOCATE(pool, spectra->table_modes, shells));
    return output_read_rows(&spectra->modes, (Slice){0, shells}, spectra->table_modes);
}
