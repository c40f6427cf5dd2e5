/* series.csv, which one rank extends as the series grows. A vector has the columns NAME_x, NAME_y and NAME_z.
 */
#pragma once
#include "engine/series.h"
#include "io/folder/folder.h"

typedef struct {
    FILE *file;
    Path path;
    int64_t rows, bytes; /* of its complete lines */
} SeriesCsv;

/* Close it even if this fails. The others accept a zeroed one, and do nothing. */
LOCAL Status series_csv_open(SeriesCsv *csv, const Series *series, const Folder *folder);
LOCAL Status series_csv_update(SeriesCsv *csv, const Series *series);
/* Notes the file in the journal of a job that has stopped, so that a later edit shows. */
LOCAL Status series_csv_vouch(const SeriesCsv *csv, const Folder *folder);
LOCAL void series_csv_close(SeriesCsv *csv);
