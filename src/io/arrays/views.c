#include "io/arrays/views.h"
#include "comm/slice.h"
#include <ctype.h>
#include <inttypes.h>

static Status read_as(const Array *array, Slice rows, void *values, bool single) {
    return single ? array_read_single(array, rows, values) : array_read(array, rows, values);
}

static int64_t value_bytes(const Array *array, bool single) {
    return (int64_t)array_parts(array) * (single ? 4 : 8);
}

static Status read_stack_as(const Array *stack, Slice rows, char *values, bool single) {
    const Array *parts = stack->source;
    for (Slice piece; rows.count; rows = slice_piece(rows, piece.count, rows.count)) {
        piece = slice_piece((Slice){0, parts->rows}, rows.first % parts->rows, rows.count);
        TRY(read_as(&parts[rows.first / parts->rows], piece, values, single));
        values += piece.count * value_bytes(stack, single);
    }
    return OK;
}

static Status read_stack(const Array *stack, Slice rows, void *values) {
    return read_stack_as(stack, rows, values, false);
}
static Status read_stack_single(const Array *stack, Slice rows, float *values) {
    return read_stack_as(stack, rows, (char *)values, true);
}

/* As in u, v, w; uo, va, u10; or vx, B_y, velocity_z. */
static char direction_of(const char *path) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    int first = tolower((unsigned char)*name),
        last = *name ? tolower((unsigned char)name[strlen(name) - 1]) : 0;
    return (char)(last >= 'x' && last <= 'z' ? last : first >= 'u' && first <= 'w' ? first - 'u' + 'x' : 0);
}

Status arrays_require_alike(const Array *array, const Array *other) {
    if (array->rank != other->rank ||
        memcmp(array->shape, other->shape, array->rank * sizeof *array->shape) != 0)
        return FAIL(BAD_INPUT, "%s has shape %s, but %s has %s; they must be alike", array->origin,
                    array_shape_label(array).text, other->origin, array_shape_label(other).text);
    for (int axis = 0; axis < array->rank; ++axis) {
        Dimension one = array->dimensions[axis], another = other->dimensions[axis];
        if (isalpha(one.direction) && isalpha(another.direction) &&
            (one.direction != another.direction || one.falls != another.falls))
            return FAIL(BAD_INPUT, "%s has an axis of %s%c where %s has one of %s%c; store them in one order",
                        array->origin, one.falls ? "falling " : "", one.direction, other->origin,
                        another.falls ? "falling " : "", another.direction);
    }
    return OK;
}

Status array_stack(Pool *pool, const Array *parts, const char *const *names, int count, Array *stack) {
    if (parts->rank == ARRAY_RANK_LIMIT || (double)parts->rows * count > 0x1p48)
        return FAIL(BAD_INPUT, "%s is too large to stack; the limits are %d axes and 2^48 values",
                    parts->origin, ARRAY_RANK_LIMIT);
    *stack = (Array){.rank = parts->rank + 1,
                     .shape = {count},
                     .holds_complex = parts->holds_complex,
                     .holds_single = true,
                     .axis_order = parts->axis_order,
                     .stacked = true,
                     .source = (void *)parts,
                     .read = read_stack,
                     .read_single = read_stack_single};
    memcpy(stack->shape + 1, parts->shape, parts->rank * sizeof *parts->shape);
    memcpy(stack->dimensions + 1, parts->dimensions, parts->rank * sizeof *parts->dimensions);
    for (int k = 0; k < count; ++k) {
        const Array *part = &parts[k];
        TRY(arrays_require_alike(part, parts));
        if (part->holds_complex != parts->holds_complex)
            return FAIL(BAD_INPUT, "only one of %s and %s is complex; they cannot be stacked", parts->origin,
                        part->origin);
        stack->holds_single &= part->holds_single;
        if (k < 3) stack->part_directions[k] = direction_of(names[k]);
        TRY(pool_print(pool, &stack->origin, "%s%s%s", k ? stack->origin : part->origin, k ? "," : "",
                       k ? names[k] : ""));
        TRY(pool_print(pool, &stack->about, "%s%s%s", k ? stack->about : "", k ? "; " : "", part->about));
    }
    return OK;
}

/* Axes that lie end to end in the whole are joined. */
typedef struct {
    Array whole;
    int rank;
    int64_t first, count[ARRAY_RANK_LIMIT + 1], step[ARRAY_RANK_LIMIT + 1];
} Selected;

static int64_t place_in_whole(const Selected *view, int64_t row) {
    int64_t place = view->first;
    for (int axis = view->rank - 1; axis >= 0; row /= view->count[axis--])
        place += row % view->count[axis] * view->step[axis];
    return place;
}

/* Values with short steps are read together with those between, which are not judged. */
static Status read_spaced(const Selected *view, Slice piece, char *values, bool single) {
    const Array *whole = &view->whole;
    int64_t step = view->step[view->rank - 1], bytes = value_bytes(whole, single);
    SCOPED_POOL pool = {0};
    char *span = NULL;
    TRY(POOL_ALLOCATE(&pool, span, ((piece.count - 1) * step + 1) * bytes));
    bool sound = read_as(whole, (Slice){piece.first, (piece.count - 1) * step + 1}, span, single) == OK;
    for (int64_t k = 0; k < piece.count; ++k)
        if (sound)
            memcpy(values + k * bytes, span + k * step * bytes, bytes);
        else
            TRY(read_as(whole, (Slice){piece.first + k * step, 1}, values + k * bytes, single));
    return OK;
}

static Status read_selected_as(const Array *array, Slice rows, char *values, bool single) {
    enum { LONGEST_SPAN = 1 << 18, LONGEST_STEP = 1 << 12 };
    const Selected *view = array->source;
    int64_t length = view->count[view->rank - 1], step = view->step[view->rank - 1],
            limit = step == 1             ? length
                    : step > LONGEST_STEP ? 1
                                          : LONGEST_SPAN / step;
    for (Slice piece; rows.count; rows = slice_piece(rows, piece.count, rows.count)) {
        piece = (Slice){place_in_whole(view, rows.first),
                        smaller(smaller(length - rows.first % length, limit), rows.count)};
        TRY(step == 1 || piece.count == 1 ? read_as(&view->whole, piece, values, single)
                                          : read_spaced(view, piece, values, single));
        values += piece.count * value_bytes(array, single);
    }
    return OK;
}

static Status read_selected(const Array *array, Slice rows, void *values) {
    return read_selected_as(array, rows, values, false);
}
static Status read_selected_single(const Array *array, Slice rows, float *values) {
    return read_selected_as(array, rows, (char *)values, true);
}

static RowsView selected_on_card(const Array *array, Slice rows) {
    const Selected *view = array->source;
    return view->rank == 1 && view->step[0] == 1
               ? array_on_card(&view->whole, (Slice){view->first + rows.first, rows.count})
               : (RowsView){0};
}

typedef struct {
    int64_t first, count, step;
    bool keeps_axis;
} Choice;

static bool parse_choice(char *text, int64_t length, Choice *choice) {
    int64_t numbers[3] = {0, length, 1};
    int count = 0;
    for (bool ranges = strchr(text, ':'); text; ++count) {
        const char *word = strsep(&text, ":");
        bool blank = !word[strspn(word, " ")];
        if (count == 3 || (blank ? !ranges : !text_to_integer(word, &numbers[count]))) return false;
        if (count < 2 && numbers[count] < 0) numbers[count] += length;
    }
    if (count == 1) numbers[1] = smaller(numbers[0], length) + 1;
    if (numbers[0] < 0 || numbers[0] >= numbers[1] || numbers[1] > length || numbers[2] < 1) return false;
    int64_t step = smaller(numbers[2], length);
    *choice = (Choice){numbers[0], divide_up(numbers[1] - numbers[0], step), step, count > 1};
    return true;
}

static Status parse_index(Pool *pool, const char *index, const Array *array, Choice *choices) {
    const char *copy = NULL;
    TRY(pool_print(pool, &copy, "%s", index));
    char *rest = (char *)copy;
    Array part = *array;
    part.rank -= array->stacked;
    memcpy(part.shape, array->shape + array->stacked, part.rank * sizeof *part.shape);
    for (int axis = 0; axis < array->rank; ++axis) {
        choices[axis] = (Choice){0, array->shape[axis], 1, true};
        if (axis < array->stacked || !rest) continue;
        Label word = label_print("%s", strsep(&rest, ",")), shown = word;
        if (!parse_choice(word.text, array->shape[axis], &choices[axis]))
            return FAIL(BAD_INPUT,
                        "select has \"%s\" for axis %d of %s, whose shape is %s; it must be an index from 0 "
                        "to %" PRId64 ", or a rising range within that, such as :, 0:2 or ::2",
                        shown.text, axis - array->stacked, array->origin, array_shape_label(&part).text,
                        array->shape[axis] - 1);
    }
    return rest ? FAIL(BAD_INPUT, "select has more parts than %s has axes; its shape is %s", array->origin,
                       array_shape_label(&part).text)
                : OK;
}

Status array_select(Pool *pool, const char *index, Array *array) {
    Choice choices[ARRAY_RANK_LIMIT] = {0};
    Selected *view = NULL;
    TRY(parse_index(pool, index, array, choices));
    TRY(POOL_ALLOCATE(pool, view, 1));
    *view = (Selected){.whole = *array, .rank = 1, .count = {1}, .step = {1}};
    const Array *whole = &view->whole;
    array->rank = 0;
    for (int64_t axis = 0, step = whole->rows; axis < whole->rank; ++axis) {
        Choice choice = choices[axis];
        step /= whole->shape[axis];
        view->first += choice.first * step;
        if (choice.keeps_axis) {
            array->dimensions[array->rank] = whole->dimensions[axis];
            array->shape[array->rank++] = choice.count;
        }
        if (choice.count == 1) continue;
        int last = view->rank - 1;
        if (view->count[last] > 1 && view->step[last] != choice.count * choice.step * step)
            view->count[last = view->rank++] = 1;
        view->count[last] *= choice.count;
        view->step[last] = choice.step * step;
    }
    array->source = view;
    array->read = read_selected;
    array->read_single = read_selected_single;
    array->on_card = selected_on_card;
    array->holds_integers = false;
    array->table = NULL;
    TRY(pool_print(pool, &array->origin, "%s with select=%s", whole->origin, index));
    return array_conform(array, whole->spec);
}

static Status read_upturned(const Array *array, Slice rows, void *values) {
    const Array *map = array->source;
    int64_t across = map->shape[map->rank - 1], down = map->shape[map->rank - 2];
    for (int64_t done = 0; done < rows.count;) {
        int64_t first = rows.first + done, count = smaller(across - first % across, rows.count - done);
        first += (down - 1 - 2 * (first / across % down)) * across;
        TRY(array_read(map, (Slice){first, count}, (int64_t *)values + done));
        done += count;
    }
    return OK;
}

Status array_from_south(Pool *pool, Array *map) {
    if (map->rank < 2 || !map->dimensions[map->rank - 2].falls) return OK;
    Array *whole = NULL;
    TRY(POOL_ALLOCATE(pool, whole, 1));
    *whole = *map;
    whole->digest = NULL;
    map->source = whole;
    map->read = read_upturned;
    map->read_single = NULL;
    map->on_card = NULL;
    map->table = NULL;
    map->holds_integers = true;
    map->holds_single = map->dimensions[map->rank - 2].falls = false;
    return OK;
}
