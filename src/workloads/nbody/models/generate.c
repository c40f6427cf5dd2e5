#include "workloads/nbody/models/generate.h"
#include "math/exact.h"
#include "workloads/nbody/models/models.h"

/* A sample drifts and is off its model's energy by chance. A body is (drawn − offset) × scale, which undoes
 * that. */
typedef struct {
    Model model;
    double offset[2][3], scale[2]; /* by POSITION and VELOCITY */
} Sample;

static Status read_sample(const Array *array, Slice rows, void *values) {
    const Sample *sample = array->source;
    ptrdiff_t which = array->spec - nbody_arrays;
#pragma omp parallel for
    for (int64_t i = 0; i < rows.count; ++i) {
        ModelBody body = model_body(&sample->model, rows.first + i, which == VELOCITY);
        double *out = (double *)values + i * array->spec->columns;
        if (which == MASS)
            *out = body.mass;
        else if (which == TYPE)
            *out = (double)body.type;
        else
            for (int c = 0; c < 3; ++c)
                out[c] = ((which == POSITION ? body.position : body.velocity)[c] - sample->offset[which][c]) *
                         sample->scale[which];
    }
    return OK;
}

enum { SUM_POSITION = 0, SUM_VELOCITY = 3, SUM_SPEED2 = 6, SUM_INVERSE_DISTANCE, SUMS };
enum { RUN = 1024, PARTNER_LIMIT = 4096 };

/* W is taken from each body's pairs with the next few, round the ring of indices. Every body is in equally
 * many, so the estimate is good to about 1e-4. Up to 8,192 bodies, these are all the pairs. */
static int partners_of(const Model *model) {
    return model->kind == PLUMMER ? (int)smaller(model->count / 2, larger((1 << 25) / model->count, 8)) : 0;
}

static void add_run(const Model *model, Slice run, ExactSum *sums) {
    int partners = partners_of(model);
    double position[RUN + PARTNER_LIMIT][3] = {0};
    for (int64_t i = 0; i < run.count + partners; ++i) {
        ModelBody body = model_body(model, (run.first + i) % model->count, i < run.count);
        memcpy(position[i], body.position, sizeof body.position);
        for (int c = 0; i < run.count && c < 3; ++c) {
            exact_add(&sums[SUM_POSITION + c], body.mass * body.position[c]);
            exact_add(&sums[SUM_VELOCITY + c], body.mass * body.velocity[c]);
            exact_add(&sums[SUM_SPEED2], body.mass * body.velocity[c] * body.velocity[c]);
        }
    }
    for (int64_t i = 0; i < run.count; ++i) {
        double sum = 0;
        for (int k = 1; k <= partners; ++k) {
            const double *a = position[i], *b = position[i + k],
                         d[3] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
            sum += (2 * (int64_t)k == model->count ? 0.5 : 1) / sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
        }
        exact_add(&sums[SUM_INVERSE_DISTANCE], sum);
    }
}

static Status calibrate(Sample *sample, Comm *comm) {
    const Model *model = &sample->model;
    Slice rows = slice_even(model->count, comm->size, comm->rank);
    ExactSum sums[SUMS] = {0};
#pragma omp parallel for schedule(dynamic)
    for (int64_t done = 0; done < rows.count; done += RUN) {
        ExactSum mine[SUMS] = {0};
        add_run(model, slice_piece(rows, done, RUN), mine);
#pragma omp critical
        for (int k = 0; k < SUMS; ++k) {
            exact_merge(&sums[k], &mine[k]);
            exact_normalise(&sums[k]);
        }
    }
    double total[SUMS];
    TRY(comm_reduce(comm, sums, SUMS * EXACT_WORDS, MPI_INT64_T, MPI_SUM));
    for (int k = 0; k < SUMS; ++k) total[k] = exact_value(&sums[k]);

    for (int c = 0; c < 3; ++c) {
        /* Hernquist's few far bodies would shift the cusp away from the origin. */
        sample->offset[POSITION][c] = model->kind == HERNQUIST ? 0 : total[SUM_POSITION + c];
        sample->offset[VELOCITY][c] = total[SUM_VELOCITY + c];
        total[SUM_SPEED2] -= total[SUM_VELOCITY + c] * total[SUM_VELOCITY + c];
    }
    if (!partners_of(model)) return OK;
    double n = (double)model->count, pairs_seen = fmin(n * partners_of(model), n * (n - 1) / 2);
    sample->scale[POSITION] = total[SUM_INVERSE_DISTANCE] / pairs_seen * (n - 1) / n; /* W = −1/2 */
    sample->scale[VELOCITY] = sqrt(0.5 / total[SUM_SPEED2]);                          /* K = 1/4 */
    return OK;
}

Status generate_arrays(const NbodyConfig *config, Job *job, Comm *comm, Array *arrays) {
    if (config->generate == COLLISION && config->count < COLLISION_LEAST)
        return FAIL(BAD_INPUT, "generate=collision needs a count of %d or more", COLLISION_LEAST);
    Sample *sample = NULL;
    TRY(POOL_ALLOCATE(&job->pool, sample, 1));
    *sample = (Sample){.model = {.kind = (ModelKind)config->generate,
                                 .count = config->count,
                                 .seed = (uint64_t)config->seed},
                       .scale = {1, 1}};
    TRY(calibrate(sample, comm));
    for (int k = POSITION; k <= TYPE; ++k) {
        if (k == ID || array_given(&arrays[k])) continue;
        arrays[k] = (Array){.origin = "the generated model",
                            .rank = 2,
                            .shape = {config->count, nbody_arrays[k].columns},
                            .generated = true,
                            .source = sample,
                            .read = read_sample};
        TRY(array_conform(&arrays[k], &nbody_arrays[k]));
    }
    return OK;
}
