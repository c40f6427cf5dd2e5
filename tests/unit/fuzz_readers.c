/* Damages sample files at random, and reads each as the workloads would. A file must be read or refused as
 * bad input, soon and in little memory. Usage: fuzz_readers SEED TURNS SAMPLE...; the damaged file is left as
 * damaged.ENDING in the current folder. */
#include "io/job/reference.h"
#include "io/job/resolve.h"
#include "io/snapshots/piece.h"
#include "math/philox.h"
#include "workloads/nbody/io/io.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FILE_LIMIT = 1 << 14, SECONDS = 20 };

static int64_t below(Draws *draws, int64_t limit) {
    return (int64_t)(draw_uniform(draws) * (double)limit) % larger(limit, 1);
}

/* Headers are at the start, so most changes are too. */
static int64_t damage(Draws *draws, char *bytes, int64_t size) {
    static const char *const words[] = {"\n",
                                        " ",
                                        ",",
                                        ";",
                                        "\t",
                                        "\"",
                                        "#",
                                        "(",
                                        ")",
                                        "'",
                                        "-",
                                        "0",
                                        "1",
                                        ".",
                                        "9999999999",
                                        "1e308",
                                        "\xff\xff\xff\x7f",
                                        "\xc2\xa0",
                                        "Total",
                                        "NA",
                                        "99999999999999999999",
                                        "[",
                                        "x",
                                        "\r"};
    int64_t at = below(draws, below(draws, 2) ? size : smaller(size, 300)),
            cut = smaller(below(draws, 3) ? 1 : below(draws, 40), size - at);
    char piece[64] = {(char)below(draws, 256)};
    int64_t length = 1, from = below(draws, size);
    switch (below(draws, 8)) {
    case 0: return at;
    case 1: length = 0; break;
    case 2: memcpy(piece, bytes + from, length = smaller(below(draws, sizeof piece), size - from)); break;
    case 3:
    case 4:
        length = snprintf(piece, sizeof piece, "%s", words[below(draws, sizeof words / sizeof *words)]);
        cut = smaller(below(draws, 2) * length, size - at);
        break;
    default: cut = smaller(1, size - at);
    }
    memmove(bytes + at + length, bytes + at + cut, size - at - cut);
    memcpy(bytes + at, piece, length);
    return size + length - cut;
}

static Status read_all(const Array *array, int64_t file_bytes) {
    if (!array_given(array)) return OK;
    if (array->rows > file_bytes * 8)
        return FAIL(FAILED, "%s has more rows than its file could hold", array->origin);
    return array_scan(array, (Slice){0, array->rows}, NULL, NULL);
}

static Status read_as(Job *job, const char *path, int way, int64_t file_bytes) {
    static const char *const selectors[] = {"", "", "", ":x,y", ":2-3"};
    static const Field specs[][2] = {{{"points", FLAT, .allows_complex = true}},
                                     {{"points", 3}},
                                     {{"points", ANY_SHAPE, ELEMENT_I64}},
                                     {{"points", FLAT, .allows_gaps = true, .surveyed = true}},
                                     {{"points", 2}}};
    Array arrays[NBODY_ARRAYS] = {0};
    NbodyConfig config = {0};
    const char *assignment = NULL;
    TRY(resolve_parameters(job, nbody_parameters, nbody_arrays, &config));
    if (way < 5) {
        TRY(pool_print(&job->pool, &assignment, "points=%s%s", path, selectors[way]));
        TRY(job_assign(job, assignment));
        TRY(resolve_arrays(job, specs[way], arrays));
    } else {
        Comm alone = {.size = 1};
        config.bodies = path;
        TRY(snapshot_is_binary(path) ? from_snapshot(&config, job, arrays)
                                     : from_table(path, job, &(Team){.comm = &alone}, arrays));
    }
    for (int k = 0; k <= TYPE; ++k) TRY(read_all(&arrays[k], file_bytes));
    return OK;
}

static bool try_file(const char *path, const char *bytes, int64_t size, int64_t *read) {
    FILE *file = fopen(path, "we");
    if (!file) return false;
    fwrite(bytes, 1, size, file);
    fclose(file);
    alarm(SECONDS);
    for (int way = 0; way < 6; ++way) {
        Job job = {0};
        Status status = read_as(&job, path, way, size);
        job_close(&job);
        if (status != OK && status != BAD_INPUT) return false;
        *read += status == OK;
    }
    return true;
}

int main(int count, char **words) {
    static char sound[FILE_LIMIT], bytes[2 * FILE_LIMIT];
    hdf5_start();
    for (int k = 3; k < count; ++k) {
        FILE *sample = fopen(words[k], "re");
        if (!sample) return EXIT_FAILURE;
        int64_t size = (int64_t)fread(sound, 1, sizeof sound, sample), read = 0;
        fclose(sample);
        Label path = label_print("damaged%s", strrchr(words[k], '.'));
        for (int64_t turn = 0; turn < strtoll(words[2], NULL, 10); ++turn) {
            Draws draws = {strtoull(words[1], NULL, 10), (uint64_t)turn * count + k};
            int64_t length = size;
            memcpy(bytes, sound, size);
            for (int64_t change = turn % 4; change > 0 || (!change && turn); --change)
                length = damage(&draws, bytes, length);
            if (try_file(path.text, bytes, length, &read) && read) continue;
            fprintf(stderr, "%s, turn %ld: %s\n", words[k], (long)turn, status_message());
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
