#include "engine/pick.h"
#include <string.h>

/* Added as integers, they keep every bit. */
Status pick_vectors(Team *team, PickedFrom from, const int64_t *rows, int count, double *scratch,
                    void *picked) {
    assert(count <= PICK_LIMIT);
    RowsPick work = {.count = from.rows.listed ? from.count : count,
                     .held = {from.rows.first, from.count},
                     .listed = from.rows.listed,
                     .vectors = from.vectors,
                     .width = from.width,
                     .wanted_count = count,
                     .picked = scratch};
    memcpy(work.wanted, rows, count * sizeof *rows);
    device_fill(team->device, scratch, 0, sizeof *scratch * count * from.width);
    LAUNCH(team->device, rows_pick, &work);
    return team_total(team, picked, scratch, from.width * count, MPI_INT64_T, MPI_SUM);
}
