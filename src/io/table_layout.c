#include "io/table_layout.h"
#include "io/table_separator.h"
#include <inttypes.h>
#include <string.h>

typedef struct {
    Lines *lines;
    Row *row;
    Layout *layout;
    bool *numeric; /* by column, in the typical row */
    int last_numeric;
    bool row_names; /* the first cell is quoted, as by R, which leaves that column out of the header */
} Survey;

Status layout_split(const Layout *layout, const char *path, const Line *line, Row *row) {
    row_split(row, line, layout->separator);
    if (row->count <= TABLE_COLUMN_LIMIT) return OK;
    return FAIL(BAD_INPUT,
                "%s: line %" PRId64
                " has more columns than the limit of %d; put each row on a line, or use HDF5",
                path, line->place.number, TABLE_COLUMN_LIMIT);
}

static Status split(const Survey *survey, const Line *line) {
    return layout_split(survey->layout, survey->lines->path, line, survey->row);
}

/* Of a line that was passed before. */
static Status split_at(const Survey *survey, Place place, Line *line) {
    lines_seek(survey->lines, place);
    TRY(lines_next(survey->lines, line));
    if (!line->text) return FAIL(BAD_INPUT, "%s changed while it was being read", survey->lines->path);
    if (!line->comment) return split(survey, line);
    line->text += strspn(line->text, " \t#");
    row_split(survey->row, line, survey->layout->separator);
    return OK;
}

static bool is_numeric(CellKind kind) {
    return kind == CELL_NUMBER || kind == CELL_GROUPED;
}

/* The typical row has the commonest width and count of numbers; of equally common ones, the most numbers. */
static Status find_typical(const Survey *survey, Place *typical) {
    struct {
        int width, numbers, votes;
        Place place;
    } forms[SAMPLE_LINES] = {0}, best = {0};
    lines_seek(survey->lines, survey->lines->top);
    for (int k = 0; k < SAMPLE_LINES; ++k) {
        Line line;
        TRY(sample_next(survey->lines, &line));
        if (!line.text) break;
        TRY(split(survey, &line));
        int width = survey->row->width, numbers = 0, same = 0;
        for (int c = 0; c < width; ++c) numbers += is_numeric(cell_form(survey->row->cells[c]).kind);
        if (!numbers) continue;
        while (forms[same].votes && (forms[same].width != width || forms[same].numbers != numbers)) ++same;
        forms[same].width = width;
        forms[same].numbers = numbers;
        forms[same].place = line.place;
        if (++forms[same].votes > best.votes || (forms[same].votes == best.votes && numbers >= best.numbers))
            best = forms[same];
    }
    *typical = best.place;
    if (best.votes) return OK;
    return FAIL(BAD_INPUT,
                "%s has no rows of numbers; a table has commas, semicolons, tabs or spaces between them",
                survey->lines->path);
}

static Status study_typical(Pool *pool, Survey *survey) {
    Place place = {0};
    Line line;
    TRY(find_typical(survey, &place));
    TRY(split_at(survey, place, &line));
    const Row *row = survey->row;
    Layout *layout = survey->layout;
    TRY(POOL_ALLOCATE(pool, survey->numeric, row->width));
    layout->typical_line = place.number;
    layout->typical_count = row->count;
    layout->columns = layout->typical_width = row->width;
    layout->leading_numbers = row_leading_numbers(row);
    layout->aligned = layout->separator == BLANKS;
    survey->row_names = row->cells[0].quoted;
    for (int c = 0; c < row->width; ++c) {
        survey->numeric[c] = is_numeric(cell_form(row->cells[c]).kind);
        if (survey->numeric[c]) survey->last_numeric = c;
        layout->aligned |= layout->separator == '\t' && !row->cells[c].length;
    }
    return OK;
}

/* pandas heads unnamed columns with an empty cell for its index, and then 0, 1, 2, ... */
static bool is_numbered_header(const Row *row) {
    for (int c = 1; c < row->width; ++c)
        if (strcmp(cell_label(row->cells[c]).text, label_print("%d", c - 1).text) != 0) return false;
    return row->width > 2 && !row->cells[0].length;
}

typedef enum { WORDS, MIXED, DATA } Role;

/* A line is judged by what it has in the columns where the typical row has numbers. */
static Role role_of(const Survey *survey) {
    const Row *row = survey->row;
    if (is_numbered_header(row)) return WORDS;
    int found[CELL_TEXT + 1] = {0}, elsewhere = 0;
    for (int c = 0; c < row->width; ++c) {
        CellKind kind = cell_form(row->cells[c]).kind;
        if (c <= survey->last_numeric && survey->numeric[c])
            ++found[kind];
        else
            elsewhere += is_numeric(kind);
    }
    int numbers = found[CELL_NUMBER] + found[CELL_GROUPED], words = found[CELL_TEXT] + found[CELL_DIGITS];
    /* Where rows start with a label, "Station 5" may be a short row or a title. */
    bool stub = !survey->numeric[0] && row->count <= survey->last_numeric;
    if (stub && numbers + elsewhere > 0) return MIXED;
    if (words ? numbers > words : numbers + found[CELL_MISSING] + elsewhere > 0) return DATA;
    if (numbers || found[CELL_MISSING] + found[CELL_DIGITS] > found[CELL_TEXT]) return MIXED;
    /* A label and then empty cells is also how a spreadsheet saves a title. */
    return !words && row->count >= survey->layout->typical_width ? MIXED : WORDS;
}

static bool omits_first_name(const Survey *survey) {
    const Row *row = survey->row;
    return survey->row_names && row->cells[0].quoted && row->cells[0].length &&
           row->width == survey->layout->typical_width - 1;
}

static bool fits_as_header(const Survey *survey, char separator) {
    const Row *row = survey->row;
    int width = survey->layout->typical_width;
    if (omits_first_name(survey)) return true;
    /* Tabs that only align the names would shift them against the numbers. */
    for (int c = 1; separator == '\t' && c <= survey->last_numeric && c < row->width; ++c)
        if (survey->numeric[c] && !row->cells[c].length) return false;
    return row->width > survey->last_numeric && (separator != BLANKS || row->width <= width);
}

/* Whether a line that is not the header has too much of a row or a header to be passed over as a title. */
static bool is_doubtful(const Survey *survey, Role role) {
    const Row *row = survey->row;
    if (role == WORDS) return survey->layout->separator != BLANKS && row->width > 1;
    return !survey->numeric[0] || row->count == survey->layout->typical_count ||
           row->width == survey->layout->typical_width || is_numeric(cell_form(row->cells[0]).kind);
}

/* Lines above the data. Those that are absent have the number 0. */
typedef struct {
    Place header, rival; /* the last line that fits as a header, and one right above it that does too */
    Place below_header, doubtful, last;
} Preamble;

static Status walk_preamble(const Survey *survey, Preamble *above) {
    Layout *layout = survey->layout;
    lines_seek(survey->lines, survey->lines->top);
    for (;;) {
        Line line;
        TRY(lines_next(survey->lines, &line));
        if (!line.text)
            return FAIL(BAD_INPUT, "%s has no rows of numbers below its header", survey->lines->path);
        if (!line.comment) {
            TRY(split(survey, &line));
            Role role = role_of(survey);
            if (role == DATA) {
                layout->data = above->below_header.number ? above->below_header : line.place;
                return OK;
            }
            if (role == WORDS && fits_as_header(survey, layout->separator)) {
                bool adjacent = above->header.number && above->header.number == line.place.number - 1;
                *above = (Preamble){.header = line.place, .rival = adjacent ? above->header : (Place){0}};
            } else if (above->header.number) {
                if (!above->below_header.number) above->below_header = line.place;
            } else if (is_doubtful(survey, role)) {
                above->doubtful = line.place;
            }
        }
        above->last = line.place;
    }
}

static Status take_names(Pool *pool, const Survey *survey, const Line *line) {
    const Row *row = survey->row;
    Layout *layout = survey->layout;
    int shift = omits_first_name(survey);
    layout->header_line = line->place.number;
    layout->commented = line->comment;
    layout->name_count = row->width + shift;
    if (layout->name_count > layout->columns || !layout->aligned) layout->columns = layout->name_count;
    TRY(POOL_ALLOCATE(pool, layout->names, layout->name_count));
    layout->names[0] = "";
    for (int c = 0; c < row->width; ++c)
        TRY(pool_print(pool, &layout->names[c + shift], "%.*s", row->cells[c].length, row->cells[c].text));
    return OK;
}

/* numpy.savetxt writes its header as a comment, with whatever separator its caller typed. */
static Status study_last_line(Pool *pool, const Survey *survey, Place place) {
    Line line;
    TRY(split_at(survey, place, &line));
    const char separators[] = {survey->layout->separator, ',', BLANKS};
    for (size_t k = 0; line.comment && k < sizeof separators; ++k) {
        row_split(survey->row, &line, separators[k]);
        if (survey->row->width == survey->layout->typical_width && role_of(survey) != DATA)
            return take_names(pool, survey, &line);
    }
    return pool_print(pool, &survey->layout->title, "%.*s", (int)(line.end - line.text), line.text);
}

Status layout_find(Pool *pool, Lines *lines, Row *row, Layout *layout) {
    *layout = (Layout){0};
    Survey survey = {.lines = lines, .row = row, .layout = layout};
    Preamble above = {0};
    TRY(separator_find(lines, row, &layout->separator));
    TRY(study_typical(pool, &survey));
    TRY(walk_preamble(&survey, &above));
    if (above.doubtful.number)
        return FAIL(BAD_INPUT,
                    "%s: line %" PRId64
                    " is ambiguous: it may be a title, a header or a damaged row; put # before a title "
                    "or header, or make it like line %" PRId64,
                    lines->path, above.doubtful.number, layout->typical_line);
    /* A title often has as many words as there are columns, and several words are no row of plain numbers. */
    bool titled = layout->separator == BLANKS && layout->typical_width > 1 &&
                  layout->leading_numbers == layout->typical_width;
    if (above.rival.number && !titled)
        return FAIL(BAD_INPUT,
                    "%s: lines %" PRId64 " and %" PRId64
                    " are ambiguous: either may be the header; put # before the other",
                    lines->path, above.rival.number, above.header.number);
    if (!above.header.number) return above.last.number ? study_last_line(pool, &survey, above.last) : OK;
    Line line;
    TRY(split_at(&survey, above.header, &line));
    return take_names(pool, &survey, &line);
}
