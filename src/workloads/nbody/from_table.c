#include "workloads/nbody/from_table.h"
#include "base/range.h"
#include "io/reference.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the order of a table with no header. */
enum { OF_ID, OF_MASS, OF_X, OF_VX = OF_X + 3, OF_TYPE = OF_VX + 3, QUANTITIES };
static const int first_of[] = {
    [POSITION] = OF_X, [VELOCITY] = OF_VX, [MASS] = OF_MASS, [ID] = OF_ID, [TYPE] = OF_TYPE};

#define PLACE(axis) axis "|pos" axis "|" axis "pos|position" axis "|" axis "position|r" axis
#define SPEED(axis) "v" axis "|vel" axis "|" axis "vel|velocity" axis "|" axis "velocity|" axis "dot"
static const char *const names[QUANTITIES] = {"id",       "m|mass|masses", PLACE("x"), PLACE("y"), PLACE("z"),
                                              SPEED("x"), SPEED("y"),      SPEED("z"), "type"};
/* What prose calls them. */
static const char *const nouns[QUANTITIES] = {
    [OF_ID] = "ids", [OF_X] = "pos|position|positions|coordinates|xyz", [OF_VX] = "vel|velocity|velocities"};
#define NO_VELOCITY                                                                                          \
    "index|i|n|no|number|rownames|t|time|r|radius|size|softening|soft|eps|epsilon|h|phi|pot|potential|rho|"  \
    "density|"                                                                                               \
    "temperature|temp|age|luminosity|metallicity|charge|q|color|colour|red|green|blue|alpha|ax|ay|az|nx|ny|" \
    "nz"

static Status lacks(const Table *table, int quantity, int array) {
    Status status =
        table_lacks(table, quantity == OF_MASS ? "m or mass" : choice_name(names[quantity], 0).text);
    return FAIL(status, "%s. Name the columns m x y z vx vy vz, or give %s%s=FILE:COLUMNS", status_message(),
                array == POSITION ? "the arrays in place of bodies, as " : "", nbody_arrays[array].name);
}

/* Velocities under other names would leave the bodies at rest. */
static Status check_at_rest(const Table *table, const int *columns) {
    char list[MESSAGE_LIMIT / 4] = "";
    int spare = 0;
    for (int c = 0; c < table->columns; ++c) {
        const char *name = table_name(table, c);
        bool known = !table->numeric[c] || !*name || name_matches(name, NO_VELOCITY);
        for (int k = 0; k < QUANTITIES; ++k) known |= columns[k] == c;
        if (known) continue;
        text_append(list, sizeof list, "%s%.40s", spare ? ", " : "", name);
        spare += strchr("uvwUVW", *name) ? 2 : 1;
    }
    if (spare < 2) return OK;
    return FAIL(BAD_INPUT,
                "%s has no vx, vy and vz, but has %s, which may be velocities; give velocity=%s:A,B,C, or "
                "velocity=0,0,0 for bodies at rest",
                table->path, list, table->path);
}

static Status check_named(const Table *table, const Array *arrays, int *columns) {
    for (int array = POSITION; array <= MASS; ++array) {
        const int *own = columns + first_of[array];
        int width = nbody_arrays[array].columns, absent = NO_COLUMN, found = 0;
        for (int k = width - 1; k >= 0; --k) {
            found += own[k] != NO_COLUMN;
            if (own[k] == NO_COLUMN) absent = first_of[array] + k;
        }
        if (array_given(&arrays[array]) || found == width) continue;
        TRY(found || array != VELOCITY ? lacks(table, absent, array) : check_at_rest(table, columns));
    }
    /* Words are labels, and no ids or types. */
    if (columns[OF_ID] != NO_COLUMN && !table->numeric[columns[OF_ID]]) columns[OF_ID] = NO_COLUMN;
    if (columns[OF_TYPE] != NO_COLUMN && !table->numeric[columns[OF_TYPE]]) columns[OF_TYPE] = NO_COLUMN;
    return OK;
}

typedef struct {
    unsigned seen; /* a bit for each quantity */
    bool in_order;
} Mentions;

static void note_mentions(const char *text, Mentions *mentions) {
    for (int length = 0; *text; text += length + !length) {
        for (length = 0; isalpha((unsigned char)text[length]);) ++length;
        for (int k = 0; length && k < OF_TYPE; ++k) {
            Cell word = {text, length};
            if ((mentions->seen >> k & 1) ||
                !(cell_is(word, names[k]) || (nouns[k] && cell_is(word, nouns[k]))))
                continue;
            mentions->in_order &= !(mentions->seen >> k);
            mentions->seen |= 1U << k;
        }
    }
}

/* The usual order is taken only if nothing above the rows speaks against it. */
static Status check_preamble(const Table *table, Pool *pool, int mass) {
    int64_t count = 0;
    const Heading **lines = NULL;
    for (const Heading *line = table->preamble; line; line = line->above) ++count;
    TRY(POOL_ALLOCATE(pool, lines, count + 1));
    for (const Heading *line = table->preamble; line; line = line->above) lines[--count] = line;
    Mentions all = {0, true};
    for (; *lines; ++lines) {
        const Heading *line = *lines;
        Mentions own = {0, true};
        note_mentions(line->text, &own);
        note_mentions(line->text, &all);
        bool same_unit = line->count > mass + 2 && strcmp(line->names[mass], line->names[mass + 1]) == 0;
        if (own.in_order && all.in_order && !same_unit && (mass || !(own.seen & 1) || own.seen == 1))
            continue;
        return FAIL(BAD_INPUT,
                    "%s: line %" PRId64
                    " seems to name columns in another order than m x y z vx vy vz, but not each "
                    "with one word; add a header that does, or remove the line",
                    table->path, line->number);
    }
    return OK;
}

static int compare_ids(const void *first, const void *second) {
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static Status open_column(Job *job, Table *table, int column, const ArraySpec *spec, Array *array) {
    TRY(table_array(&job->pool, table, &column, 1, array));
    return array_conform(array, spec);
}

static Status study_ids(const Array *array, Pool *pool, bool *unique, bool *like_masses) {
    int64_t *ids = NULL, rising = 1;
    TRY(POOL_ALLOCATE(pool, ids, array->rows));
    Status status = array_read(array, (Slice){0, array->rows}, ids);
    if (status != OK)
        return FAIL(status, "%s. The first of 8 columns with no header is an id; add a header if it is not",
                    status_message());
    /* Ids that count up need no sorting, nor do those that are all alike. */
    while (rising < array->rows && ids[rising - 1] <= ids[rising]) ++rising;
    if (rising < array->rows) qsort(ids, array->rows, sizeof *ids, compare_ids);
    *unique = true;
    for (int64_t i = 1; i < array->rows; ++i) *unique &= ids[i - 1] != ids[i];
    *like_masses = array->rows > 1 && ids[0] >= 0 && ids[array->rows - 1] > 0;
    return OK;
}

static Status widen(void *context, Slice rows, const void *values) {
    Range *range = context;
    for (const double *value = values; value < (const double *)values + rows.count; ++value)
        *range = (Range){fmin(range->low, *value), fmax(range->high, *value)};
    return range->low < 0 ? STOPPED : OK;
}

/* Eight columns may as well be the seven and a softening. */
static Status judge_first_of_eight(Job *job, Table *table, int *columns) {
    static const ArraySpec real = {"column 8", 1};
    Array first, last;
    bool unique = false, like_masses = false;
    Range softening = {INFINITY, -INFINITY};
    Pool pool = {0};
    TRY(open_column(job, table, 0, &nbody_arrays[ID], &first));
    TRY(open_column(job, table, 7, &real, &last));
    Status status = study_ids(&first, &pool, &unique, &like_masses);
    pool_clear(&pool);
    if (status == OK && like_masses) status = array_scan(&last, (Slice){0, last.rows}, widen, &softening);
    if (status != OK && status != STOPPED) return status;
    if (like_masses && softening.low >= 0 &&
        (!unique || (softening.low == softening.high && softening.low > 0)))
        return FAIL(BAD_INPUT,
                    "%s is ambiguous: its 8 columns may be id m x y z vx vy vz, or start with the mass; add "
                    "a header that names them",
                    table->path);
    if (!unique) columns[OF_ID] = NO_COLUMN;
    return OK;
}

static Status take_bare(Job *job, Table *table, int *columns) {
    if (table->columns != 7 && table->columns != 8)
        return FAIL(BAD_INPUT,
                    "%s has %s and no header; bodies takes m x y z vx vy vz, perhaps after an id, or a "
                    "header that names the columns",
                    table->path, label_count(table->columns, "column").text);
    int mass = table->columns - 7;
    TRY(check_preamble(table, &job->pool, mass));
    table->header = NULL;
    for (int k = 0; k < QUANTITIES; ++k) columns[k] = k == OF_TYPE ? NO_COLUMN : mass + k - OF_MASS;
    return mass ? judge_first_of_eight(job, table, columns) : OK;
}

Status from_table(const char *path, Job *job, Array *arrays) {
    Table *table = NULL;
    int columns[QUANTITIES], found = 0;
    TRY(reference_table(job, path, &table));
    const char *wanted[QUANTITIES];
    memcpy(wanted, names, sizeof names);
    if (array_given(&arrays[MASS])) wanted[OF_MASS] = names[OF_ID];
    TRY(table_find(table, wanted, QUANTITIES, columns));
    for (int k = 0; k < QUANTITIES; ++k) found += columns[k] != NO_COLUMN;
    /* A comment may have as many words as there are columns by chance. */
    bool named = table->header && (!table->header->commented || found > 1);
    TRY(named ? check_named(table, arrays, columns) : take_bare(job, table, columns));
    for (int k = POSITION; k <= TYPE; ++k) {
        const ArraySpec *spec = &nbody_arrays[k];
        if (array_given(&arrays[k]) || columns[first_of[k]] == NO_COLUMN) continue;
        TRY(table_array(&job->pool, table, columns + first_of[k], spec->columns, &arrays[k]));
        TRY(pool_print(&job->pool, &arrays[k].origin, "%s (%s)", path, spec->name));
        TRY(reference_accept(job, spec, &arrays[k]));
    }
    return OK;
}
