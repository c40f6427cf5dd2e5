/* What an ensemble leaves: /series with a row for each run, /runs with their settings, and runs.csv. */
#include "math/portable.h"
#include "workloads/agents/ensemble.h"

/* The step is column 0. */
static const SeriesColumn *column_at(const Ensemble *self, int k) {
    static const SeriesColumn step = {.name = "step", .width = 1, .integer = true};
    return k ? &self->base.model.series[k - 1] : &step;
}

typedef union {
    double real;
    int64_t integer;
} Word;

static Word word_of(double value, bool integer) {
    return integer ? (Word){.integer = (int64_t)value} : (Word){.real = value};
}

static bool is_seed(const Sweep *sweep, int c) {
    return c < 0 || sweep->parameters[c]->offset == offsetof(AgentsConfig, seed);
}

/* Column −1 is the seed. */
static Status save_setting(const Ensemble *self, Output *output, int c) {
    enum { PIECE = 4096 };
    const Sweep *sweep = &self->sweep;
    bool integer = c < 0 || sweep->parameters[c]->kind == PARAMETER_INTEGER;
    Slice own = slice_even(self->runs, output->comm->size, output->comm->rank);
    OutputArray array;
    Word values[PIECE];
    TRY(output_array(output, label_print("runs/%s", c < 0 ? "seed" : sweep->parameters[c]->name).text,
                     integer ? ELEMENT_I64 : ELEMENT_F64, self->runs, 1, &array));
    for (int64_t done = 0; done < own.count; done += PIECE) {
        Slice piece = slice_piece(own, done, PIECE);
        for (int64_t k = 0, run = piece.first; k < piece.count; ++k, ++run)
            values[k] = c < 0 ? (Word){.integer = sweep_seed(sweep, run)}
                              : word_of(sweep->values[run / sweep->replicates * sweep->columns + c], integer);
        TRY(output_rows(&array, piece, values));
    }
    return OK;
}

Status ensemble_begin(void *state, Output *output, Rounds *rounds) {
    Ensemble *self = state;
    *rounds = (Rounds){.count = self->batches.rounds};
    TRY(output_group(output, "series"));
    for (int k = 0; column_at(self, k)->name; ++k) {
        const SeriesColumn *column = column_at(self, k);
        TRY(output_flat(output, label_print("series/%s", column->name).text,
                        column->integer ? ELEMENT_I64 : ELEMENT_F64, false, 2 + column->bins,
                        (int64_t[]){self->runs, self->rows, column->width}, &self->columns[k]));
    }
    return OK;
}

/* With these, the result says all that the runs were made from but their agents and arrays. */
Status ensemble_save(void *state, Output *output) {
    const Ensemble *self = state;
    const Sweep *sweep = &self->sweep;
    TRY(output_group(output, "runs"));
    for (int c = -1; c < sweep->columns; ++c)
        if (c < 0 || !is_seed(sweep, c)) TRY(save_setting(self, output, c));
    for (const Parameter *row = self->parameters; row->name; ++row) {
        bool swept = false;
        for (int c = 0; c < sweep->columns; ++c) swept |= sweep->parameters[c] == row;
        if (!swept && choice_index(self->plan->kept_for_input, row->name) != NO_CHOICE)
            TRY(output_parameter(output, row, &self->base.config));
    }
    return sweep->columns ? output_copy(output, "sweep", &self->base.arrays[self->base.model.sweep_array])
                          : OK;
}

Status ensemble_store(void *state, int64_t round) {
    const Ensemble *self = state;
    Slice own = batches_own(&self->batches, round);
    SCOPED_POOL pool = {0};
    Word *values = NULL;
    int64_t rows = own.count * self->rows;
    TRY(POOL_ALLOCATE(&pool, values, rows * self->width));
    for (int k = 0, offset = 0; column_at(self, k)->name; offset += column_at(self, k++)->width) {
        int64_t width = column_at(self, k)->width;
        for (int64_t row = 0; row < rows; ++row)
            for (int64_t c = 0; c < width; ++c)
                values[row * width + c] =
                    word_of(self->series[row * self->width + offset + c], column_at(self, k)->integer);
        TRY(output_rows(&self->columns[k], (Slice){own.first * self->rows * width, rows * width}, values));
    }
    return OK;
}

/* The table's columns are the run, the seed, the other settings and the last row. A setting that the series
 * has too, such as count, is first_count. This gives the sweep's column, or minus one less the place in the
 * row. */
static int source_of(const Ensemble *self, int column) {
    column -= 2;
    for (int c = 0; c < self->sweep.columns; ++c)
        if (!is_seed(&self->sweep, c) && !column--) return c;
    return -1 - column;
}

static Label name_column(const void *context, int column) {
    const Ensemble *self = context;
    if (column < 2) return choice_name("run|seed", column);
    int source = source_of(self, column), k = 0, place = -1 - source;
    if (source >= 0) {
        const char *name = self->sweep.parameters[source]->name;
        while (column_at(self, k)->name && !same_name(column_at(self, k)->name, name)) ++k;
        return label_print(column_at(self, k)->name ? "first_%s" : "%s", name);
    }
    while (place >= column_at(self, k)->width) place -= column_at(self, k++)->width;
    return series_heading(column_at(self, k), place);
}

static Status load_run(const void *context, int64_t run) {
    const Ensemble *self = context;
    Word values[MODEL_BIN_LIMIT];
    for (int k = 0, place = 0; column_at(self, k)->name; ++k) {
        const SeriesColumn *column = column_at(self, k);
        TRY(output_read_rows(&self->columns[k],
                             (Slice){((run + 1) * self->rows - 1) * column->width, column->width}, values));
        for (int c = 0; c < column->width; ++c)
            self->last_row[place++] = column->integer ? (double)values[c].integer : values[c].real;
    }
    return OK;
}

static double cell_at(const void *context, int64_t run, int column) {
    const Ensemble *self = context;
    const Sweep *sweep = &self->sweep;
    if (column < 2) return (double)(column ? sweep_seed(sweep, run) : run);
    int source = source_of(self, column);
    return source < 0 ? self->last_row[-1 - source]
                      : sweep->values[run / sweep->replicates * sweep->columns + source];
}

Status ensemble_view(void *state, Csv *table, UNUSED Picture *picture) {
    const Ensemble *self = state;
    *table = (Csv){.rows = self->runs,
                   .columns = 2 + self->width,
                   .name = name_column,
                   .cell = cell_at,
                   .context = self,
                   .load = load_run};
    for (int c = 0; c < self->sweep.columns; ++c) table->columns += !is_seed(&self->sweep, c);
    return OK;
}
