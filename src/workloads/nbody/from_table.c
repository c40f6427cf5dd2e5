#include "workloads/nbody/from_table.h"
#include "io/table_select.h"
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The table's columns for each array; the first is NO_COLUMN if it has none. */
typedef struct {
    int of[TYPE + 1][3];
    bool bare;
} Columns;

static const char *const column_names[TYPE + 1][3] = {[POSITION] = {"x", "y", "z"},
                                                      [VELOCITY] = {"vx", "vy", "vz"},
                                                      [MASS] = {"m"},
                                                      [ID] = {"id"},
                                                      [TYPE] = {"type"}};

static Status find_mass(const Table *table, int *column) {
    int spelt_out = NO_COLUMN;
    TRY(table_find(table, "m", column));
    TRY(table_find(table, "mass", &spelt_out));
    if (*column != NO_COLUMN && spelt_out != NO_COLUMN)
        return FAIL(BAD_INPUT, "%s has both m and mass; choose one with mass=%s:mass", table_path(table),
                    table_path(table));
    if (*column == NO_COLUMN) *column = spelt_out;
    return OK;
}

/* Velocities under another name would leave the bodies at rest without a word. */
static Status warn_of_unused(const Table *table, Job *job, const Columns *columns) {
    const Layout *layout = table_layout(table);
    int spare = layout->name_count - 3;
    for (int k = MASS; k <= TYPE; ++k) spare -= columns->of[k][0] != NO_COLUMN;
    if (columns->of[VELOCITY][0] != NO_COLUMN || spare < 3) return OK;
    return job_warn(
        job,
        "%s has no vx, vy and vz, so the bodies start at rest; name other columns with velocity=%s:A,B,C",
        table_path(table), table_path(table));
}

static Status find_named(const Table *table, const Array *arrays, Columns *columns) {
    for (int k = POSITION; k <= TYPE; ++k) {
        int *found = columns->of[k], count = 0;
        const char *absent = NULL;
        found[0] = NO_COLUMN;
        if (array_given(&arrays[k])) continue;
        for (int c = 0; c < 3 && column_names[k][c]; ++c) {
            TRY(k == MASS ? find_mass(table, &found[c]) : table_find(table, column_names[k][c], &found[c]));
            count += found[c] != NO_COLUMN;
            if (found[c] == NO_COLUMN && !absent) absent = column_names[k][c];
        }
        if (!absent || !(count || k == POSITION || k == MASS)) continue;
        Status status = table_lacks(table, k == MASS ? "m or mass" : absent);
        return FAIL(status, "%s. Name the columns m x y z vx vy vz, or give %s%s=FILE:COLUMNS",
                    status_message(), k == POSITION ? "the arrays in place of bodies, as " : "",
                    nbody_arrays[k].name);
    }
    return OK;
}

static bool has_word(const char *text, const char *word) {
    static const char between[] = " \t,;:\"()[]";
    for (size_t length = 0; *(text += strspn(text, between)); text += length) {
        length = strcspn(text, between);
        if (length == strlen(word) && strncasecmp(text, word, length) == 0) return true;
    }
    return false;
}

static Status find_bare(const Table *table, Columns *columns) {
    const Layout *layout = table_layout(table);
    const char *title = layout->title ? layout->title : "";
    if (has_word(title, "x") && has_word(title, "y") && has_word(title, "z"))
        return FAIL(BAD_INPUT,
                    "%s: the line above the data seems to name columns, but not exactly its %d; give each "
                    "one word, or remove the line",
                    table_path(table), layout->columns);
    if (layout->columns != 7 && layout->columns != 8)
        return FAIL(BAD_INPUT,
                    "%s has %s and no header; bodies takes m x y z vx vy vz, perhaps after an id, or a "
                    "header that names the columns",
                    table_path(table), label_count(layout->columns, "column").text);
    int m = layout->columns - 7;
    *columns = (Columns){.of = {[POSITION] = {m + 1, m + 2, m + 3},
                                [VELOCITY] = {m + 4, m + 5, m + 6},
                                [MASS] = {m},
                                [ID] = {m ? 0 : NO_COLUMN},
                                [TYPE] = {NO_COLUMN}},
                         .bare = true};
    return OK;
}

/* A comment may have as many words as there are columns by chance. */
static bool has_header(const Layout *layout) {
    for (int c = 0; c < layout->name_count; ++c) {
        if (!layout->commented) return true;
        for (int axis = 0; axis < 3; ++axis)
            if (same_name(layout->names[c], column_names[POSITION][axis]) ||
                same_name(layout->names[c], column_names[VELOCITY][axis]))
                return true;
        if (same_name(layout->names[c], "m") || same_name(layout->names[c], "mass")) return true;
    }
    return false;
}

static int compare_ids(const void *first, const void *second) {
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static Status check_unique(const Array *array, bool *unique) {
    Pool pool = {0};
    int64_t *ids = NULL, rising = 1;
    TRY(POOL_ALLOCATE(&pool, ids, array->rows));
    Status status = array_read(array, (Slice){0, array->rows}, ids);
    /* Ids that count up, or are all alike, need no sorting. */
    while (rising < array->rows && ids[rising - 1] < ids[rising]) ++rising;
    if (rising < array->rows && ids[rising - 1] != ids[rising])
        qsort(ids, array->rows, sizeof *ids, compare_ids);
    *unique = true;
    for (int64_t i = 1; *unique && i < array->rows; ++i) *unique = ids[i - 1] != ids[i];
    pool_clear(&pool);
    return status == OK
               ? OK
               : FAIL(status, "%s (the first of 8 columns with no header is an id)", status_message());
}

static Status supply(Job *job, Table *table, const Columns *columns, int which, Array *arrays) {
    const ArraySpec *spec = &nbody_arrays[which];
    Array array;
    TRY(table_array(&job->pool, table, columns->of[which], spec->columns, &array));
    TRY(pool_print(&job->pool, &array.origin, "%s (%s)", array.origin, spec->name));
    TRY(array_conform(&array, spec));
    bool keep = true;
    if (which == ID && columns->bare) TRY(check_unique(&array, &keep));
    if (keep) arrays[which] = array;
    return OK;
}

Status from_table(const char *path, Job *job, Array *arrays) {
    Table *table = table_among(arrays, NBODY_ARRAYS, path);
    if (!table) TRY(table_open(&job->pool, path, &table));
    Columns columns = {0};
    TRY(has_header(table_layout(table)) ? find_named(table, arrays, &columns) : find_bare(table, &columns));
    if (!array_given(&arrays[VELOCITY])) TRY(warn_of_unused(table, job, &columns));
    for (int k = POSITION; k <= TYPE; ++k)
        if (!array_given(&arrays[k]) && columns.of[k][0] != NO_COLUMN)
            TRY(supply(job, table, &columns, k, arrays));
    return OK;
}
