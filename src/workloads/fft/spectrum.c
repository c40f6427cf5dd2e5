#include "workloads/fft/spectrum.h"
#include "io/arrays/sequence.h"
#include "math/portable.h"

enum { CSV_CELL_LIMIT = 1 << 22, CSV_COLUMN_LIMIT = 16000 };

Status spectrum_announce(const Problem *problem, Job *job, const char **views) {
    int64_t columns = problem_items(problem) + 2;
    *views =
        columns <= CSV_COLUMN_LIMIT && columns * problem->shells <= CSV_CELL_LIMIT ? "spectrum.csv" : NULL;
    if (*views) return OK;
    return job_warn(job,
                    "there will be no spectrum.csv, which takes up to %d columns and 2^22 cells; "
                    "result.h5 has it all",
                    CSV_COLUMN_LIMIT);
}

Status spectrum_begin(Spectrum *spectrum, Output *output) {
    const Problem *problem = spectrum->problem;
    Sequence multiples = {0, problem->shell_width};
    Array k = array_of_sequence(&(Field){FIELD(fft_arrays[FFT_K].name, 1)}, problem->shells, &multiples);
    TRY(output_copy(output, k.spec->name, &k));
    TRY(output_array(output, fft_arrays[FFT_MODES].name, ELEMENT_I64, problem->shells, 1, &spectrum->modes));
    return output_flat(output, fft_arrays[FFT_POWER].name, ELEMENT_F64, false, problem->result_rank,
                       problem->result_shape, &spectrum->power);
}

Status spectrum_store(Spectrum *spectrum, const Part *part, const double *device_sums) {
    const Problem *problem = spectrum->problem;
    Slice own = spectrum->workspace->own_shells;
    int64_t items = part_items(part), first = part->outer.first * problem->inner + part->inner.first,
            shells = own.count;
    double *power = spectrum->workspace->shell_sums, *counts = power + items * shells,
           points = (double)problem->points;
    if (part->cut == CUT_NONE)
        TRY(device_copy_aside(spectrum->workspace->fourier.team->device, power, device_sums,
                              (items + 1) * shells * sizeof *power));
    for (int64_t item = 0; item < items; ++item, power += shells) {
        for (int64_t shell = 0; shell < shells; ++shell) {
            power[shell] = power[shell] / points / points / fmax(counts[shell], 1) * problem->volume;
            if (!isfinite(power[shell]))
                return FAIL(FAILED, "the spectrum overflows; %s",
                            problem->precision == F32 ? "use precision=f64" : "choose other units");
        }
        if (part->cut != CUT_NONE)
            TRY(output_rows(&spectrum->power, (Slice){(first + item) * problem->shells + own.first, shells},
                            power));
    }
    if (part->cut == CUT_NONE)
        TRY(output_rows(&spectrum->power, (Slice){first * shells, items * shells},
                        spectrum->workspace->shell_sums));
    if (first != 0) return OK;
    for (int64_t shell = 0; shell < shells; ++shell) { /* to integers, in place */
        int64_t count = (int64_t)counts[shell];
        memcpy(counts + shell, &count, sizeof count);
    }
    return output_rows(&spectrum->modes, own, counts);
}

static Label column_name(const void *context, int column) {
    if (column < 2) return label_print("%s", column ? "modes" : "k");
    return ((const Spectrum *)context)->problem->result_rank > 1 ? label_print("power_%d", column - 2)
                                                                 : label_print("power");
}

static double cell(const void *context, int64_t shell, int column) {
    const Spectrum *spectrum = context;
    if (column < 2)
        return column ? (double)spectrum->table_modes[shell] : (double)shell * spectrum->problem->shell_width;
    return spectrum->table_power[(column - 2) * spectrum->problem->shells + shell];
}

Status spectrum_table(Spectrum *spectrum, Csv *table) {
    int64_t shells = spectrum->problem->shells, items = problem_items(spectrum->problem);
    TRY(POOL_ALLOCATE(&spectrum->power.output->pool, spectrum->table_modes, shells));
    TRY(POOL_ALLOCATE(&spectrum->power.output->pool, spectrum->table_power, items * shells));
    *table = (Csv){
        .rows = shells, .columns = (int)items + 2, .name = column_name, .cell = cell, .context = spectrum};
    TRY(output_read_rows(&spectrum->modes, (Slice){0, shells}, spectrum->table_modes));
    return output_read_rows(&spectrum->power, (Slice){0, items * shells}, spectrum->table_power);
}
