#include "workloads/paths/sums.h"
#include "math/paths.h"
#include "workloads/paths/model.h"

static int64_t moment_words(const PathModel *model) {
    return model->steps * MOMENT_DIGITS * path_moments(model);
}

int64_t sums_words(const PathModel *model) {
    return moment_words(model) + model->barriers * model->steps + 1 +
           (int64_t)(sizeof(ExactSum) / sizeof(int64_t)) * PRICE_SUMS * model->maturities *
               (model->strikes + 1);
}

Status sums_allocate(PathBatch *batch, Device *device, MemoryKind kind) {
    int64_t *words = batch->moments = device_allocate(device, sums_words(&batch->model), sizeof *words, kind);
    if (!words) return FAILED;
    batch->hits = words + moment_words(&batch->model);
    batch->overflows = batch->hits + batch->model.barriers * batch->model.steps;
    batch->prices = (ExactSum *)(batch->overflows + 1);
    return OK;
}

void sums_clear(const PathBatch *batch, Device *device) {
    device_fill(device, batch->moments, 0, sums_words(&batch->model) * sizeof(int64_t));
}

/* Over all paths, after so many steps. */
static double mean_moment(const PathBatch *totals, Moment moment, int64_t steps) {
    const PathModel *model = &totals->model;
    long double sum = 0;
    for (int d = 0; steps && d < MOMENT_DIGITS; ++d)
        sum += ldexpl(totals->moments[((int64_t)moment * MOMENT_DIGITS + d) * model->steps + steps - 1],
                      32 - 32 * d);
    return (double)(sum / model->count);
}

static double column_value(const PathBatch *totals, const PathsConfig *config, int result, int64_t steps) {
    const PathModel *model = &totals->model;
    double first = mean_moment(totals, MOMENT_FIRST, steps);
    switch (result) {
    case PATHS_TIME: return paths_time(config, steps);
    case PATHS_MEAN: return model_mean(config, steps) + model->gain * first;
    case PATHS_VARIANCE:
        if (model->count <= 1) return 0;
        return model->gain * model->gain * fmax(mean_moment(totals, MOMENT_SECOND, steps) - first * first, 0);
    default: return model->start + model->peak_unit * mean_moment(totals, MOMENT_PEAK, steps);
    }
}

static Status save_columns(const PathBatch *totals, const PathsConfig *config, int result, Output *output,
                           double *values) {
    int64_t columns = path_columns(&totals->model);
    Slice own = slice_even(columns, output->comm->size, output->comm->rank);
    for (int64_t k = 0; k < own.count; ++k)
        values[k] = column_value(totals, config, result, own.first + k + (config->process == FGN));
    OutputArray array;
    TRY(output_array(output, paths_arrays[result].name, ELEMENT_F64, columns, 1, &array));
    return output_rows(&array, own, values);
}

static Status save_survival(const PathBatch *totals, Output *output, double *values) {
    const PathModel *model = &totals->model;
    OutputArray array;
    TRY(output_matrix(output, paths_arrays[PATHS_SURVIVAL].name, ELEMENT_F64, model->barriers,
                      (int)model->steps + 1, &array));
    for (int b = output->comm->rank; b < model->barriers; b += output->comm->size) {
        bool at_start = model->barrier[b] == model->start ||
                        (model->precision == F32 && (float)model->barrier[b] == model->start);
        for (int64_t step = 0, alive = at_start ? 0 : model->count; step <= model->steps; ++step) {
            if (step && alive) alive -= totals->hits[b * model->steps + step - 1];
            values[step] = (double)alive / (double)model->count;
        }
        TRY(output_rows(&array, (Slice){b, 1}, values));
    }
    return OK;
}

static bool overflowed(const PathBatch *totals) {
    for (int m = 0; m < totals->model.maturities; ++m)
        for (int k = 0; k < totals->model.strikes; ++k)
            if (price_sums(totals, m, k)[OPTION_SQUARES].invalid) return true;
    return *totals->overflows;
}

Status sums_save(const PathBatch *totals, const PathsConfig *config, Output *output) {
    if (overflowed(totals))
        return FAIL(FAILED, "a path's price or variance overflowed; lower eta, xi or t_end");
    double *values = NULL;
    TRY(POOL_ALLOCATE(&output->pool, values, config->steps + 1));
    for (int result = PATHS_TIME; result <= PATHS_VARIANCE; ++result)
        TRY(save_columns(totals, config, result, output, values));
    if (!totals->model.barriers) return OK;
    TRY(save_survival(totals, output, values));
    return save_columns(totals, config, PATHS_MEAN_MAXIMUM, output, values);
}
