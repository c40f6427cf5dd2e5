/* Under each separator, the commonest form of line is the typical row. The one with most numbers wins. */
#include "io/tables/text.h"

/* Each is less likely than the next to be a part of a cell, so the earlier wins a tie. */
enum { BY_TAB, BY_SEMICOLON, BY_COMMA, BY_BLANKS, CANDIDATES, SAMPLE_LINES = 256 };
static const char candidates[CANDIDATES] = {'\t', ';', ',', BLANKS};

typedef struct {
    int width, points, votes;
    Place first;
} Form;

static bool holds(Cell cell, char c) {
    return memchr(cell.text, c, cell.length) != NULL;
}

/* Two points for each number; but one in all if some cell looks like another separator's cells, joined. */
static int score(const Line *line, Row *row, int by) {
    row_split(row, line->text, line->end, candidates[by]);
    if ((row->count < 2 && by != BY_BLANKS) || row_is_numbering(row)) return 0;
    bool stuck = false, tabbed = memchr(line->text, '\t', line->end - line->text);
    int numbers = 0;
    for (const Cell *cell = row->cells; cell < row->cells + row->width; ++cell)
        if (cell_kind(*cell) == CELL_NUMBER)
            ++numbers;
        else if (by >= BY_COMMA && !cell->quoted)
            stuck |= holds(*cell, ';') ||
                     (by == BY_BLANKS ? tabbed || holds(*cell, ',')
                                      : holds(*cell, '\t') ||
                                            (holds(*cell, ' ') &&
                                             (int)strspn(cell->text, "0123456789 .+-eEdD") >= cell->length));
    return stuck && numbers ? 1 : 2 * numbers;
}

/* Of equally common forms, the one with most numbers. */
static Status find_form(Lines *lines, Row *row, int by, Form *best) {
    Form forms[SAMPLE_LINES] = {0};
    Line line;
    lines_seek(lines, lines->top);
    for (int k = 0; k < SAMPLE_LINES;
         k += !line.comment && line.text + strcspn(line.text, "0123456789TF\r\n") < line.end) {
        TRY(lines_next(lines, &line));
        if (!line.text) break;
        int points = line.comment ? 0 : score(&line, row, by);
        Form *form = forms;
        while (form < forms + k && form->votes && (form->width != row->width || form->points != points))
            ++form;
        if (points && !form->votes++)
            *form = (Form){.width = row->width, .points = points, .votes = 1, .first = line.place};
        if (points && (form->votes > best->votes || (form->votes == best->votes && points >= best->points)))
            *best = *form;
    }
    return OK;
}

/* The rows read both ways, as 1,5 and A 1,5 do, so the last line of words above them must tell. One with no
 * comma must not look like a title. */
static Status ask_header(Lines *lines, Row *row, const Form *forms, int *by) {
    Line line;
    *by = CANDIDATES;
    lines_seek(lines, lines->top);
    for (;;) {
        TRY(lines_next(lines, &line));
        if (!line.text || line.place.offset >= forms[BY_COMMA].first.offset) break;
        line.text += strspn(line.text, COMMENT_MARKS);
        row_split(row, line.text, line.end, ',');
        if (!row->width || cell_kind(row->cells[row->width - 1]) == CELL_NUMBER) continue;
        Cell name = row->cells[0];
        bool one_name = name.quoted || !holds(name, ' ') || strchr(")]", name.text[name.length - 1]);
        *by = row->width > 1                                                 ? BY_COMMA
              : row->count == 1 && one_name == (forms[BY_BLANKS].width == 1) ? BY_BLANKS
                                                                             : CANDIDATES;
    }
    if (*by < CANDIDATES) return OK;
    return FAIL_AT_LINE(lines->path, forms[BY_COMMA].first.number,
                        "is ambiguous: its comma may separate columns or be a decimal comma or a thousands "
                        "separator; add a header line that names each column, such as x,y or x");
}

Status sample_study(Lines *lines, Row *row, char *separator, Place *typical) {
    Form forms[CANDIDATES] = {0}, *comma = &forms[BY_COMMA], *blanks = &forms[BY_BLANKS];
    int by = 0;
    for (int k = 0; k < CANDIDATES; ++k) {
        TRY(find_form(lines, row, k, &forms[k]));
        if (forms[k].votes * forms[k].points > forms[by].votes * forms[by].points) by = k;
    }
    if (!forms[by].votes)
        return FAIL(BAD_INPUT,
                    "%s has no rows of numbers; a table has commas, semicolons, tabs or spaces between them",
                    lines->path);
    bool either = blanks->width == 1
                      ? comma->width == 2 && comma->points == 4 && blanks->votes >= comma->votes
                      : comma->points == blanks->points && comma->votes == blanks->votes;
    if (by >= BY_COMMA && either) TRY(ask_header(lines, row, forms, &by));
    /* One column may hold blanks, as in its name. */
    *separator = candidates[either && by == BY_BLANKS && blanks->width == 1 ? BY_SEMICOLON : by];
    *typical = forms[by].first;
    return OK;
}
