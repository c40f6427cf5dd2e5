/* A table as the job's arrays. */
#include "io/job/reference.h"
#include "workloads/nbody/io/bare_table.h"
#include "workloads/nbody/io/io.h"
#include <string.h>

static const int first_of[] = {
    [POSITION] = OF_X, [VELOCITY] = OF_VX, [MASS] = OF_MASS, [ID] = OF_ID, [TYPE] = OF_TYPE};

#define PLACE(axis) axis "|pos" axis "|" axis "pos|position" axis "|" axis "position"
#define SPEED(axis) "v" axis "|vel" axis "|" axis "vel|velocity" axis "|" axis "velocity|" axis "dot"
static const char *const names[QUANTITIES] = {"id",       "m|mass|masses", PLACE("x"), PLACE("y"), PLACE("z"),
                                              SPEED("x"), SPEED("y"),      SPEED("z"), "type"};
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
        bool speed = *name && strchr("uvwUVW", *name),
             known = (!table->numeric[c] && !(speed && strlen(name) < 3)) || !*name ||
                     name_matches(name, NO_VELOCITY);
        for (int k = 0; k < QUANTITIES; ++k) known |= columns[k] == c;
        if (known) continue;
        text_append(list, sizeof list, "%s%.40s", spare ? ", " : "", name);
        spare += speed ? 2 : 1;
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
        int width = nbody_arrays[array].columns, absent = first_of[array], found = 0;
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

Status from_table(const char *path, Job *job, Team *team, Array *arrays) {
    Table *table = NULL;
    int columns[QUANTITIES], found = 0;
    TRY(reference_table(job, path, &table));
    const char *wanted[QUANTITIES];
    memcpy(wanted, names, sizeof names);
    if (array_given(&arrays[MASS])) wanted[OF_MASS] = names[OF_ID];
    TRY(table_find(table, wanted, QUANTITIES, columns));
    for (int k = 0; k < QUANTITIES; ++k) found += columns[k] != NO_COLUMN;
    /* A comment may have as many words as there are columns by chance, or number only some. */
    bool named =
        table->header && (!table->header->commented || (found > 1 && table->header->count >= table->columns));
    TRY(named ? check_named(table, arrays, columns) : bare_table_columns(&job->pool, table, team, columns));
    for (int k = POSITION; k <= TYPE; ++k) {
        const Field *spec = &nbody_arrays[k];
        if (array_given(&arrays[k]) || columns[first_of[k]] == NO_COLUMN) continue;
        TRY(table_array(&job->pool, table, columns + first_of[k], spec->columns, &arrays[k]));
        TRY(pool_print(&job->pool, &arrays[k].origin, "%s (%s)", path, spec->name));
        TRY(reference_accept(job, spec, &arrays[k]));
    }
    return OK;
}
