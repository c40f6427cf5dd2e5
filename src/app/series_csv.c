#include "app/series_csv.h"
#include "io/folder/owners.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

static Status end_line(SeriesCsv *csv) {
    if (csv->file && fputc('\n', csv->file) != EOF && fflush(csv->file) == 0) {
        csv->bytes = ftello(csv->file);
        return OK;
    }
    Status status = FAIL(FAILED, "cannot write %s: %s", csv->path.path, strerror(errno));
    /* Part of a row would read as wrong numbers. */
    if (csv->file && ftruncate(fileno(csv->file), csv->bytes) != 0) unlink(csv->path.path);
    return status;
}

/* The manifest knows the file by its first line. */
static Status note_header(const Folder *folder, const char *header) {
    Owners owners;
    Proof proof = proof_of_start(header, SERIES_NAME);
    Status status = owners_open(&owners, folder);
    Slice found = manifest_find(&owners.manifest, SERIES_NAME);
    const Proof *last = found.count ? &owners.manifest.proofs[found.first + found.count - 1] : NULL;
    bool noted = last && last->growing && last->sum == proof.sum && last->job == folder->job;
    owners_close(&owners);
    return status != OK || noted ? status : manifest_journal(folder, proof);
}

Status series_csv_open(SeriesCsv *csv, const Series *series, const Folder *folder) {
    char header[SERIES_WIDTH_LIMIT * sizeof(Label)] = "step";
    for (const SeriesColumn *column = series->columns; column->name; ++column)
        for (int c = 0; c < column->width; ++c)
            text_append(header, sizeof header, column->width > 1 ? ",%s_%c" : ",%s", column->name, 'x' + c);
    *csv = (SeriesCsv){.path = folder_file(&folder->path, SERIES_NAME)};
    TRY(owners_allow(folder, SERIES_NAME));
    TRY(note_header(folder, header));
    csv->file = fopen(csv->path.path, "we");
    if (csv->file) fputs(header, csv->file);
    return end_line(csv);
}

Status series_csv_update(SeriesCsv *csv, const Series *series) {
    for (; csv->file && csv->rows < series->count; ++csv->rows) {
        const double *row = series->rows + csv->rows * (1 + series->width);
        fprintf(csv->file, "%" PRId64, (int64_t)row[0]);
        for (int k = 1; k <= series->width; ++k) fprintf(csv->file, ",%s", label_number(row[k]).text);
        TRY(end_line(csv));
    }
    return OK;
}

Status series_csv_vouch(const SeriesCsv *csv, const Folder *folder) {
    Proof proof;
    if (!csv->file) return OK;
    TRY(proof_of_file(&proof, csv->path.path, SERIES_NAME));
    return manifest_journal(folder, proof);
}

void series_csv_close(SeriesCsv *csv) {
    if (csv->file) fclose(csv->file);
}
