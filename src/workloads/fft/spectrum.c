#include "workloads/fft/spectrum.h"
#include "io/arrays/sequence.h"
#include "io/tables/csv.h"
#include "math/portable.h"

enum { CSV_CELL_LIMIT = 1 << 22, CSV_COLUMN_LIMIT = 16000 };

static bool has_table(const Problem *problem) {
    return problem_items(problem) + 2 <= CSV_COLUMN_LIMIT &&
           (problem_items(problem) + 2) * problem->shells <= CSV_CELL_LIMIT;
}

Status spectrum_announce(const Problem *problem, Job *job, const char **views) {
    *views = has_table(problem) ? "spectrum.csv" : NULL;
    if (*views) return OK;
    return job_warn(
        job,
        "there will be no spectrum.csv, which takes up to %d columns and 2^22 cells; result.h5 has it all",
        CSV_COLUMN_LIMIT);
}

Status spectrum_create(Spectrum *spectrum, const Part *largest, Team *team) {
    const Problem *problem = largest->problem;
    *spectrum = (Spectrum){
        problem, team,
        slice_even(problem->shells, largest->ranks, largest->cut == CUT_NONE ? 0 : team->comm->rank)};
    return POOL_ALLOCATE(&team->pool, spectrum->sums, (part_items(largest) + 1) * spectrum->own.count);
}

Status spectrum_begin(Spectrum *spectrum, Output *output) {
    const Problem *problem = spectrum->problem;
    Sequence multiples = {0, problem->shell_width};
    Array k = array_of_sequence(&(Field){fft_arrays[FFT_K].name, 1}, problem->shells, &multiples);
    TRY(output_copy(output, k.spec->name, &k));
    TRY(output_array(output, fft_arrays[FFT_MODES].name, ELEMENT_I64, problem->shells, 1, &spectrum->modes));
    return output_flat(output, fft_arrays[FFT_POWER].name, ELEMENT_F64, false, problem->result_rank,
                       problem->result_shape, &spectrum->power);
}

typedef struct {
    Spectrum *spectrum;
    Slice window;
} Combining;

static Status keep_own_shells(void *context, Slice piece, const void *totals) {
    const Combining *self = context;
    Slice own = self->spectrum->own, window = self->window;
    for (int64_t k = 0; k < piece.count; ++k) {
        int64_t item = (piece.first + k) / window.count,
                shell = window.first + (piece.first + k) % window.count - own.first;
        if (shell >= 0 && shell < own.count)
            self->spectrum->sums[item * own.count + shell] = ((const double *)totals)[k];
    }
    return OK;
}

Status spectrum_combine(Spectrum *spectrum, int64_t items, Slice window, const double *device_sums) {
    return team_sum_pieces(spectrum->team, device_sums, (items + 1) * window.count, MPI_DOUBLE,
                           keep_own_shells, &(Combining){spectrum, window});
}

static Status store_modes(const Spectrum *spectrum, double *counts) {
    for (int64_t shell = 0; shell < spectrum->own.count; ++shell) {
        int64_t count = (int64_t)counts[shell];
        memcpy(counts + shell, &count, sizeof count);
    }
    return output_rows(&spectrum->modes, spectrum->own, counts);
}

Status spectrum_store(Spectrum *spectrum, const Part *part, const double *device_sums) {
    const Problem *problem = spectrum->problem;
    int64_t items = part_items(part), first = part->outer.first * problem->inner + part->inner.first,
            shells = spectrum->own.count;
    double *power = spectrum->sums, *counts = power + items * shells, points = (double)problem->points;
    if (part->cut == CUT_NONE)
        TRY(device_copy_aside(spectrum->team->device, power, device_sums,
                              (items + 1) * shells * sizeof *power));
    for (int64_t item = 0; item < items; ++item, power += shells) {
        for (int64_t shell = 0; shell < shells; ++shell) {
            power[shell] = power[shell] / points / points / fmax(counts[shell], 1) * problem->volume;
            if (!isfinite(power[shell]))
                return FAIL(FAILED, "the spectrum overflows; %s",
                            problem->precision == F32 ? "use precision=f64" : "choose other units");
        }
        if (part->cut != CUT_NONE)
            TRY(output_rows(&spectrum->power,
                            (Slice){(first + item) * problem->shells + spectrum->own.first, shells}, power));
    }
    if (part->cut == CUT_NONE)
        TRY(output_rows(&spectrum->power, (Slice){first * shells, items * shells}, spectrum->sums));
    return first == 0 ? store_modes(spectrum, counts) : OK;
}

typedef struct {
    const Problem *problem;
    int64_t *modes;
    double *power; /* [items, shells] */
} Sheet;

static Label column_name(const void *context, int column) {
    if (column < 2) return label_print("%s", column ? "modes" : "k");
    return ((const Sheet *)context)->problem->result_rank > 1 ? label_print("power_%d", column - 2)
                                                              : label_print("power");
}

static double cell(const void *context, int64_t shell, int column) {
    const Sheet *sheet = context;
    if (column < 2) return column ? (double)sheet->modes[shell] : (double)shell * sheet->problem->shell_width;
    return sheet->power[(column - 2) * sheet->problem->shells + shell];
}

Status spectrum_write_table(const Spectrum *spectrum, const Folder *folder) {
    if (spectrum->team->comm->rank != 0) return OK;
    Sheet sheet = {spectrum->problem};
    int64_t shells = sheet.problem->shells, items = problem_items(sheet.problem);
    TRY(POOL_ALLOCATE(&spectrum->team->pool, sheet.modes, shells));
    TRY(POOL_ALLOCATE(&spectrum->team->pool, sheet.power, items * shells));
    TRY(output_read_rows(&spectrum->modes, (Slice){0, shells}, sheet.modes));
    TRY(output_read_rows(&spectrum->power, (Slice){0, items * shells}, sheet.power));
    return csv_write(&(Csv){shells, (int)items + 2, column_name, cell, &sheet}, folder, "spectrum.csv");
}
