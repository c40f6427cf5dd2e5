#include "workloads/nbody/io/bare_table.h"
#include "engine/id_order.h"
#include "engine/survey.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What prose calls each quantity, and what else stands for it in a list. */
static const char *const nouns[OF_TYPE] = {"id|ids",
                                           "m|mass|masses",
                                           "x|pos|position|positions|coordinates|xyz|location|locations",
                                           "y",
                                           "z",
                                           "vx|vel|velocity|velocities|speed|speeds",
                                           "vy",
                                           "vz"},
                         *const symbols[OF_TYPE] = {
                             "i|n|index", "msun|kg", "r|q|pc|kpc|mpc|au", "", "", "v|p|km|s|kms", "", ""};
#define PROSE "a|an|the|of|in|at|on|by|to|is|are|and|with|for|from|that"

typedef struct {
    unsigned seen; /* a bit for each quantity */
    bool out_of_order, other_words, prose, placed;
    long column; /* the number that follows "column", or 0 */
} Mentions;

/* "z = 0" and "total mass" mention no column. */
static Mentions find_mentions(const char *text, bool list, Mentions mentions) {
    Cell word;
    for (bool qualified = false; *text; text += word.length + !word.length) {
        for (word = (Cell){.text = text, .length = 0}; isalpha((unsigned char)text[word.length]);)
            ++word.length;
        if (!word.length) continue;
        int k = 0;
        while (k < OF_TYPE && !cell_is(word, nouns[k]) && !(list && cell_is(word, symbols[k]))) ++k;
        if (k == OF_TYPE || qualified || text[word.length + strspn(text + word.length, " ")] == '=') {
            mentions.other_words = true;
        } else if (!(mentions.seen >> k & 1)) {
            mentions.out_of_order |= mentions.seen >> k;
            mentions.seen |= 1U << k;
        }
        mentions.prose |= cell_is(word, PROSE) || text[word.length] == '=';
        mentions.placed |= cell_is(word, "column|last");
        if (cell_is(word, "column")) mentions.column = strtol(text + word.length, NULL, 10);
        qualified = cell_is(word, "total|equal|unit|solar|of");
    }
    return mentions;
}

/* `listed` gathers the lines that have nothing but quantities, which must begin as the rows do. */
static bool speaks_against(const Heading *line, int mass, Mentions *listed) {
    Mentions own = find_mentions(line->text, false, (Mentions){0});
    if (!find_mentions(line->text, true, (Mentions){0}).other_words)
        *listed = find_mentions(line->text, true, *listed);
    bool has_mass = own.seen >> OF_MASS & 1, has_id = own.seen >> OF_ID & 1, has_more = own.seen >> OF_X;
    bool other_names = line->count > 6 && !own.prose && !isdigit((unsigned char)*line->text) &&
                       tolower((unsigned char)line->names[mass][*line->names[mass] == '[']) != 'm';
    return other_names || listed->out_of_order || (listed->seen >> OF_X && !(listed->seen >> OF_MASS & 1)) ||
           (has_mass &&
            (own.out_of_order || (has_more ? has_id != mass : own.placed && own.column != mass + 1)));
}

static Status check_preamble(Pool *pool, const Table *table, int mass) {
    int64_t count = 0;
    for (const Heading *line = table->preamble; line; line = line->above) ++count;
    const Heading **lines = pool_allocate(pool, count + 1, sizeof(void *));
    if (!lines) return FAILED;
    for (const Heading *line = table->preamble; line; line = line->above) lines[--count] = line;
    for (Mentions listed = {0}; *lines; ++lines)
        if (speaks_against(*lines, mass, &listed))
            return FAIL(BAD_INPUT,
                        "%s: line %" PRId64
                        " seems to name columns in another order than %sm x y z vx vy vz, or by other names; "
                        "give a header with those names in its place",
                        table->path, (*lines)->number, mass ? "id " : "");
    return OK;
}

static Status open_column(Pool *pool, Table *table, int column, const Field *spec, Array *array) {
    TRY(table_array(pool, table, &column, 1, array));
    return array_conform(array, spec);
}

typedef struct {
    bool repeat;
    int64_t ends[2]; /* the least with its bits flipped, and the greatest */
} Ids;

static Status survey_ids(const Array *column, Comm *comm, Ids *found) {
    SCOPED_POOL pool = {0};
    Slice rows = slice_even(column->rows, comm->size, comm->rank);
    int64_t *ids = NULL;
    IdOrder order;
    TRY(POOL_ALLOCATE(&pool, ids, rows.count));
    Status status = array_read(column, rows, ids);
    if (status != OK)
        return FAIL(status, "%s. The first of 8 columns with no header is an id; add a header if it is not",
                    status_message());
    TRY(id_order_plan(&order, &pool, comm, ids, rows.count));
    *found = (Ids){.ends = {INT64_MIN, INT64_MIN}};
    for (int64_t k = 0; k < order.rows.count; ++k) {
        found->repeat |= k && order.arrived[k].id == found->ends[1];
        found->ends[0] = ~order.arrived[0].id;
        found->ends[1] = order.arrived[k].id;
    }
    TRY(comm_reduce(comm, &found->repeat, 1, MPI_C_BOOL, MPI_LOR));
    return comm_reduce(comm, found->ends, 2, MPI_INT64_T, MPI_MAX);
}

/* Eight columns may as well be the seven and a softening. Ids are beyond doubt if one is negative, or if they
 * differ and the last column is like a velocity. */
static Status judge_ids(Table *table, Team *team, int *columns) {
    static const Field integer = {FIELD("id", 1), .element = ELEMENT_I64}, real = {FIELD("vz", 1)};
    SCOPED_POOL pool = {0};
    Array first, last;
    Ids ids;
    Box box;
    TRY(open_column(&pool, table, 0, &integer, &first));
    TRY(open_column(&pool, table, 7, &real, &last));
    TRY(survey_ids(&first, team->comm, &ids));
    int64_t count = table->rows, least = ~ids.ends[0], most = ids.ends[1];
    if (ids.repeat) columns[OF_ID] = NO_COLUMN;
    if (count < 2 || least < 0 || !most) return OK;
    TRY(array_box(team, &last, &box));
    bool varies = box.low[0] < box.high[0], in_a_plane = box.low[0] <= 0 && most - least == count - 1;
    if (columns[OF_ID] != NO_COLUMN && (varies || in_a_plane)) return OK;
    return FAIL(BAD_INPUT,
                "%s is ambiguous: its 8 columns may be id m x y z vx vy vz, or start with the mass; add a "
                "header that names them",
                table->path);
}

Status bare_table_columns(Pool *pool, Table *table, Team *team, int columns[QUANTITIES]) {
    if (table->columns != 7 && table->columns != 8)
        return FAIL(BAD_INPUT,
                    "%s has %s and no header; bodies takes m x y z vx vy vz, perhaps after an id, or a "
                    "header that names the columns",
                    table->path, label_count(table->columns, "column").text);
    int mass = table->columns - 7;
    TRY(check_preamble(pool, table, mass));
    table->header = NULL;
    for (int k = 0; k < QUANTITIES; ++k) columns[k] = k == OF_TYPE ? NO_COLUMN : mass + k - OF_MASS;
    return mass ? judge_ids(table, team, columns) : OK;
}
