#include "engine/survey.h"
#include "base/range.h"

static Status gather_parts(Team *team, RowsSurvey work, bool keeps, Survey *survey) {
    SCOPED_POOL pool = {0};
    Survey *parts = NULL;
    TRY(POOL_ALLOCATE(&pool, parts, work.count));
    LAUNCH(team->device, rows_survey, &work);
    TRY(team_copy(team, parts, work.parts, work.count * sizeof *parts));
    *survey = survey_of_nothing();
    for (Survey *part = parts; part < parts + work.count; ++part) {
        Survey own = *part;
        *part = *survey;
        survey_append(survey, &own);
    }
    return keeps ? TEAM_UPLOAD(team, work.parts, parts, work.count) : OK;
}

/* Parts that are not kept are a few pages for a moment, which no plan needs to count. */
Status survey_run(Team *team, RowsSurvey work, Survey *survey) {
    if (work.parts) return gather_parts(team, work, true, survey);
    SCOPED_DEVICE scratch = device_unplanned(team->device);
    TRY(DEVICE_ALLOCATE(&scratch, work.parts, work.count));
    return gather_parts(team, work, false, survey);
}

static Slice share_of(const Team *team, const Array *array) {
    return slice_even(array->rows, team->comm->size, team->comm->rank);
}

/* An array on the card goes to the host only to name a bad value. */
static Status survey_on_card(Team *team, const Array *array, Survey *columns, bool *done) {
    Slice rows = share_of(team, array);
    RowsView view = array_on_card(array, rows);
    Range allowed = range_parse(array->spec->range);
    *done = view.base && device_is_gpu(team->device);
    for (int c = 0; *done && c < array->columns; ++c) {
        TRY(survey_run(team, survey_plan_view(view, rows.count), &columns[c]));
        *done = !columns[c].not_finite && columns[c].least >= allowed.low &&
                columns[c].most <= allowed.high &&
                (view.element != ELEMENT_I64 || fmax(-columns[c].least, columns[c].most) < 0x1p53);
        view.base = (char *)view.base + element_bytes(view.element);
    }
    return OK;
}

typedef struct {
    Survey *survey;
    Element element;
} Surveying;

static Status add_piece(void *context, Slice rows, const void *values) {
    Surveying *self = context;
    RowsView view = view_of(values, self->element, 1);
    Survey piece = survey_of_values(&view, 0, rows.count);
    survey_append(self->survey, &piece);
    return OK;
}

Status array_survey(Team *team, const Array *array, Survey *survey) {
    bool done = false;
    TRY(survey_on_card(team, array, survey, &done));
    if (done) return OK;
    *survey = survey_of_nothing();
    return array_scan(array, share_of(team, array), add_piece,
                      &(Surveying){.survey = survey, .element = array->spec->element});
}

typedef struct {
    Box box;
    int columns;
} Widening;

static Status widen(void *context, Slice rows, const void *values) {
    Widening self = *(Widening *)context;
    const double *point = values;
    for (int64_t row = 0; row < rows.count; ++row, point += self.columns)
        for (int c = 0; c < 3; ++c) {
            double x = point[c < self.columns ? c : 0];
            self.box.low[c] = x < self.box.low[c] ? x : self.box.low[c];
            self.box.high[c] = x > self.box.high[c] ? x : self.box.high[c];
        }
    *(Widening *)context = self;
    return OK;
}

Status array_box(Team *team, const Array *array, Box *box) {
    Widening own = {.box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}},
                    .columns = array->columns};
    Survey columns[3];
    bool done = false;
    TRY(survey_on_card(team, array, columns, &done));
    for (int c = 0; done && c < array->columns; ++c)
        own.box.low[c] = columns[c].least, own.box.high[c] = columns[c].most;
    if (!done) TRY(array_scan(array, share_of(team, array), widen, &own));
    *box = own.box;
    TRY(comm_reduce(team->comm, box->low, 3, MPI_DOUBLE, MPI_MIN));
    return comm_reduce(team->comm, box->high, 3, MPI_DOUBLE, MPI_MAX);
}
