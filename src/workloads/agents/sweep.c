#include "workloads/agents/sweep.h"
#include "io/tables/table.h"
#include "math/digest.h"
#include <inttypes.h>

static Status names_of_header(Job *job, const Array *array, const char **names) {
    const Selection *selection = array->table ? array->source : NULL;
    *names = "";
    for (int c = 0; c < array->columns; ++c) {
        const char *name =
            selection && c < selection->count ? table_name(array->table, selection->columns[c]) : "";
        if (!*name)
            return FAIL(BAD_INPUT,
                        "%s has no header that names its parameters; add one, or give them as sweep_names",
                        array->origin);
        TRY(pool_print(&job->pool, names, "%s%s%s", *names, c ? "," : "", name));
    }
    return OK;
}

static bool can_vary(const Parameter *row) {
    size_t params = offsetof(AgentsConfig, params), kinds = offsetof(AgentsConfig, kind_counts);
    return row->offset - params < sizeof(ModelValue) * MODEL_LIST_LIMIT ||
           row->offset - kinds < sizeof(int64_t) * MODEL_KIND_LIMIT ||
           choice_index("count|seed|box", row->name) != NO_CHOICE;
}

static Status add_column(Sweep *self, const Job *job, const Parameter *table, const char *name) {
    const Parameter *row = parameter_find(table, name);
    Nearest nearest = {.given = name};
    for (const Parameter *other = table; other->name; ++other)
        if (can_vary(other)) nearest_offer(&nearest, other->name);
    if (!row || !can_vary(row))
        return FAIL(
            BAD_INPUT,
            "%s has the column %s; a column must be count, seed, box or one of the model's parameters%s",
            self->origin, name,
            nearest_is_close(&nearest) ? label_print(", such as %s", nearest.best).text : "");
    for (int c = 0; c < self->columns; ++c)
        if (self->parameters[c] == row)
            return FAIL(BAD_INPUT, "%s has the column %s twice", self->origin, name);
    if (job_has_argument(job, name))
        return FAIL(BAD_INPUT, "%s is given by itself and in %s; keep one", name, self->origin);
    ((Parameter *)row)->transient = true;
    self->parameters[self->columns++] = row;
    return OK;
}

static Status read_table(Sweep *self, Job *job, AgentsConfig *config, const Parameter *table,
                         const Array *array) {
    self->origin = array->origin;
    self->rows = array->rows;
    if (!array->rows || array->rank > 2 || array->rows > 10000000)
        return FAIL(BAD_INPUT, "%s has shape %s; it must be [runs, parameters], with 1 to 1e7 rows",
                    array->origin, array_shape_label(array).text);
    if (!config->sweep_names ||
        (array->table && !job_has_argument(job, "sweep_names") && job_has_argument(job, "sweep")))
        TRY(names_of_header(job, array, &config->sweep_names));
    for (const char *text = config->sweep_names; !self->columns || *text++; text += strcspn(text, ",")) {
        text += strspn(text, " ");
        TRY(add_column(self, job, table, label_print("%.*s", (int)strcspn(text, ","), text).text));
    }
    if (self->columns != array->columns)
        return FAIL(BAD_INPUT, "%s has %s, but sweep_names has %d", array->origin,
                    label_count(array->columns, "column").text, self->columns);
    TRY(POOL_ALLOCATE(&job->pool, self->values, self->rows * self->columns));
    return array_read(array, (Slice){0, self->rows}, self->values);
}

Status sweep_open(Sweep *self, Job *job, AgentsConfig *config, const Parameter *table, const Array *array) {
    *self = (Sweep){
        .rows = 1, .replicates = config->replicates > 0 ? config->replicates : 1, .seed = config->seed};
    if (array && array_given(array)) TRY(read_table(self, job, config, table, array));
    if (self->rows * self->replicates > 1000000000)
        return FAIL(BAD_INPUT, "the ensemble has more than 1e9 runs");
    return self->seed <= INT64_MAX - self->replicates
               ? OK
               : FAIL(BAD_INPUT, "the replicates' seeds would pass 2^63; lower seed");
}

Status sweep_apply(const Sweep *self, int64_t row, AgentsConfig *config) {
    for (int c = 0; c < self->columns; ++c) {
        const Parameter *parameter = self->parameters[c];
        double value = self->values[row * self->columns + c];
        Status status = parameter->kind == PARAMETER_INTEGER && fabs(value) >= 0x1p53
                            ? FAIL(BAD_INPUT, "%s must be below 2^53", parameter->name)
                            : parameter_parse(parameter, label_number(value).text, config);
        if (status != OK)
            return FAIL(status, "%s, row %" PRId64 " (counted from 0): %s", self->origin, row,
                        status_message());
    }
    return OK;
}

int64_t sweep_seed(const Sweep *self, int64_t run) {
    int64_t first = self->seed;
    for (int c = 0; c < self->columns; ++c)
        if (self->parameters[c]->offset == offsetof(AgentsConfig, seed))
            first = (int64_t)self->values[run / self->replicates * self->columns + c];
    return first + run % self->replicates;
}

/* Of the first so many rows, in the 53 bits that any attribute holds exactly. */
static int64_t checksum(const Sweep *self, int64_t rows) {
    uint64_t sum = 0, word = 0;
    for (int64_t k = 0; k < smaller(rows, self->rows) * self->columns; ++k) {
        memcpy(&word, &self->values[k], sizeof word);
        sum += digest_word(word, k);
    }
    return (int64_t)(sum >> 11);
}

Status sweep_remember(const Sweep *self, int64_t done, Output *checkpoint) {
    TRY(output_integer(checkpoint, "/", "_rows", self->rows));
    TRY(output_integer(checkpoint, "/", "_finished_rows_sum", checksum(self, done / self->replicates)));
    return output_integer(checkpoint, "/", "_begun_rows_sum",
                          checksum(self, divide_up(done, self->replicates)));
}

Status sweep_recall(const Sweep *self, Job *checkpoint, int64_t *done) {
    int64_t rows = 0, finished_sum = 0, begun_sum = 0, finished = *done / self->replicates;
    TRY(job_integer(checkpoint, "_rows", &rows));
    TRY(job_integer(checkpoint, "_finished_rows_sum", &finished_sum));
    TRY(job_integer(checkpoint, "_begun_rows_sum", &begun_sum));
    if (rows != self->rows || finished_sum != checksum(self, finished))
        return FAIL(
            BAD_INPUT,
            "%s is from a different job: its sweep has %s, of which only those from row %" PRId64
            " on (counted from 0) may change; give such a sweep, choose another folder, or use --overwrite",
            checkpoint->path, label_count(rows, "row").text, finished);
    if (begun_sum != checksum(self, divide_up(*done, self->replicates))) *done = finished * self->replicates;
    return OK;
}

Status sweep_blame(const Sweep *self, int64_t run, Status status) {
    char settings[256] = "";
    if (status == OK) return OK;
    for (int c = 0; c < self->columns; ++c)
        if (self->parameters[c]->offset != offsetof(AgentsConfig, seed))
            text_append(settings, sizeof settings, " %s=%s", self->parameters[c]->name,
                        label_number(self->values[run / self->replicates * self->columns + c]).text);
    return FAIL(status, "run %" PRId64 " (seed=%" PRId64 "%s): %s", run, sweep_seed(self, run), settings,
                status_message());
}
