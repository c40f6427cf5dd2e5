#include "io/tables/separator.h"
#include <inttypes.h>
#include <string.h>

/* Each is less likely than the next to be a part of a cell, so the earlier wins a tie. */
enum { BY_TAB, BY_SEMICOLON, BY_COMMA, BY_BLANKS, CANDIDATES };
static const char candidates[CANDIDATES] = {'\t', ';', ',', BLANKS};

typedef struct {
    int64_t score[CANDIDATES];
    int lone, pairs; /* lines that are one number, and those of them with a bare comma: 1,5 or 1,234.5 */
    int commas_only; /* lines of numbers that only commas explain: 1,2.5 */
    int rivals;      /* lines with as many numbers between blanks as between commas: A 1,5 */
    Place doubt;     /* the first of the pairs or rivals */
    Label example;
} Evidence;

Status sample_next(Lines *lines, Line *line) {
    do TRY(lines_next(lines, line));
    while (line->text &&
           (line->comment || line->text + strcspn(line->text, "0123456789TF\r\n") >= line->end));
    return OK;
}

static bool holds(Cell cell, char c) {
    return memchr(cell.text, c, cell.length) != NULL;
}

/* Whether a cell that is no number looks like cells of another separator, stuck together. */
static bool is_stuck(Cell cell, int candidate) {
    if (cell.quoted || candidate < BY_COMMA) return false;
    if (holds(cell, ';') || holds(cell, '\t')) return true;
    if (candidate == BY_BLANKS) return holds(cell, ',');
    return holds(cell, ' ') && (int)strspn(cell.text, "0123456789 .+-eEdD") >= cell.length;
}

/* Two points a number; but just one for a line that is better explained otherwise, if any other can. */
static int score_line(const Line *line, Row *row, int candidate) {
    row_split(row, line->text, line->end, candidates[candidate]);
    if (row->count < 2 && candidate != BY_BLANKS) return 0;
    bool tabbed = candidate == BY_BLANKS && memchr(line->text, '\t', line->end - line->text), suspect = false;
    int numbers = 0;
    for (int k = 0; k < row->width; ++k) {
        Number number;
        /* 1,234,567 is three numbers sooner than one, but 1,234.5 2,345.6 is two sooner than three. */
        if (cell_parse(row->cells[k], &number) == CELL_NUMBER &&
            (!number.grouped || row->count > 1 || row->cells[k].quoted))
            ++numbers;
        else
            suspect |= tabbed || is_stuck(row->cells[k], candidate);
    }
    return suspect && numbers ? 1 : 2 * numbers;
}

static void weigh_line(const Line *line, Row *row, Evidence *evidence) {
    int score[CANDIDATES];
    for (int k = 0; k < CANDIDATES; ++k) evidence->score[k] += score[k] = score_line(line, row, k);
    /* `row` is now as split by blanks. */
    bool lone = row->count == 1 && cell_kind(row->cells[0]) == CELL_NUMBER;
    bool pair = lone && score[BY_COMMA];
    bool rival = !lone && score[BY_COMMA] > 1 && score[BY_COMMA] == score[BY_BLANKS];
    evidence->lone += lone;
    evidence->pairs += pair;
    evidence->rivals += rival;
    evidence->commas_only += !lone && !rival && score[BY_COMMA] > 2;
    if (evidence->doubt.number || !(pair || rival)) return;
    evidence->doubt = line->place;
    evidence->example = cell_label((Cell){line->text, (int)(line->end - line->text), false});
}

/* The rows read both ways, so only a header can tell. One with no comma must not look like a title. */
static Status ask_header(Lines *lines, Row *row, const Evidence *evidence, char *separator) {
    lines_seek(lines, lines->top);
    *separator = 0;
    Line line;
    for (;;) {
        TRY(lines_next(lines, &line));
        if (!line.text || line.place.offset >= evidence->doubt.offset) break;
        if (line.comment) line.text += strspn(line.text, " \t#%!");
        row_split(row, line.text, line.end, ',');
        if (!row->width || cell_kind(row->cells[row->width - 1]) == CELL_NUMBER) continue;
        Cell name = row->cells[0];
        bool one_name =
            row->count == 1 && (name.quoted || !holds(name, ' ') || strchr(")]", name.text[name.length - 1]));
        *separator = (char)(row->width > 1 ? ',' : one_name ? ';' : 0);
        if (*separator == ',' || !evidence->rivals) continue;
        row_split(row, line.text, line.end, BLANKS);
        *separator = (char)(row->width > 1 ? BLANKS : 0);
    }
    if (*separator) return OK;
    return FAIL(BAD_INPUT,
                "%s: line %" PRId64 " is ambiguous: the comma in \"%s\" may separate columns or be a decimal "
                "comma or a thousands separator; "
                "add a header line that names each column, such as x,y or x",
                lines->path, evidence->doubt.number, evidence->example.text);
}

Status separator_find(Lines *lines, Row *row, char *separator) {
    Evidence evidence = {0};
    lines_seek(lines, lines->top);
    for (int k = 0; k < SAMPLE_LINES; ++k) {
        Line line;
        TRY(sample_next(lines, &line));
        if (!line.text) break;
        weigh_line(&line, row, &evidence);
    }
    int best = 0;
    for (int k = 1; k < CANDIDATES; ++k)
        if (evidence.score[k] > evidence.score[best]) best = k;
    *separator = candidates[best];
    bool either = (evidence.pairs && !evidence.commas_only) ||
                  (evidence.rivals && evidence.score[BY_COMMA] == evidence.score[BY_BLANKS]);
    int64_t lone_points = 2 * (int64_t)evidence.lone;
    if (best >= BY_COMMA && either && (evidence.rivals || 2 * lone_points > evidence.score[BY_BLANKS]))
        return ask_header(lines, row, &evidence, separator);
    return OK;
}
