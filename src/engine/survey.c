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
    Device view = device_view(team->device);
    view.budget = SIZE_MAX;
    Status status = DEVICE_ALLOCATE(&view, work.parts, work.count);
    if (status == OK) status = gather_parts(team, work, false, survey);
    device_release_all(&view);
    return status;
}

bool survey_fits(const Survey *survey, const char *range) {
    Range allowed = range_parse(range);
    return !survey->not_finite && survey->least >= allowed.low && survey->most <= allowed.high;
}
