#include "engine/image.h"
#include "engine/survey.h"
#include "math/project.h"

Status image_weight_range(const Array *weight, Team *team, WeightRange *range) {
    Comm *comm = team->comm;
    Survey own = survey_of_nothing();
    if (array_given(weight)) TRY(array_survey(team, weight, &own));
    *range = (WeightRange){own.least_size, fmax(fmax(own.most, -own.least), 0)};
    TRY(comm_reduce(comm, &range->least, 1, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, &range->most, 1, MPI_DOUBLE, MPI_MAX));
    if (range->most == 0) *range = (WeightRange){1, 1};
    return OK;
}

/* Weights below 2^−RANGE_BITS of the largest lose precision, so that one stray value cannot cost much memory.
 */
enum { RANGE_BITS = 160 };

Image image_plan(Camera *camera, int64_t points, WeightRange weights, Precision precision) {
    int digit_bits = 61 - ilogb((double)larger(points, 512)),
        top = (int)larger(ilogb(weights.most) + 1, -960);
    int64_t bits = larger(smaller(top - ilogb(weights.least), RANGE_BITS), 1) + (precision == F32 ? 26 : 50);
    ImageSums sums = {.width = (int)camera->width,
                      .height = (int)camera->height,
                      .digits = (int)divide_up(bits, digit_bits),
                      .digit_bits = digit_bits,
                      .scale = ldexp(1, digit_bits - top),
                      .words = NULL};
    return (Image){.camera = camera, .weights = weights, .sums = sums};
}

static int64_t word_count(const Image *image) {
    return image->sums.digits * image_pixels(&image->sums);
}

double image_bytes(const Image *image) {
    return (double)word_count(image) * sizeof(int64_t);
}

static void empty(const Image *image) {
    device_fill(image->team->device, image->sums.words, 0, (size_t)image_bytes(image));
}

Status image_allocate(Image *image, Team *team, int64_t points) {
    enum { MOST_BYTES = 1 << 28, POINTS_A_WORD = 2, BUDGET_PART = 8 };
    Device *device = team->device;
    image->team = team;
    TRY(DEVICE_ALLOCATE(device, image->sums.words, word_count(image)));
    image->values = device_allocate(device, image_pixels(&image->sums), sizeof(double), MEMORY_HOST);
    image->words = device_allocate(device, image_pixels(&image->sums), sizeof(int64_t),
                                   device_is_gpu(device) ? MEMORY_PINNED : MEMORY_HOST);
    if (!image->values || !image->words) return FAILED;
    int64_t words = image->sums.digits * image_quad_words(&image->sums);
    bool pays = device_is_gpu(device) && points >= POINTS_A_WORD * words &&
                (double)words * sizeof(int64_t) <= fmin(MOST_BYTES, device_spare_bytes(device) / BUDGET_PART);
    return pays ? DEVICE_ALLOCATE(device, image->sums.quads, words) : OK;
}

void image_clear(const Image *image) {
    const ImageSums *sums = &image->sums;
    empty(image);
    if (sums->quads)
        device_fill(image->team->device, sums->quads, 0,
                    sums->digits * image_quad_words(sums) * sizeof(int64_t));
}

void image_rescale(Image *image, int64_t points, WeightRange weights, Precision precision) {
    int64_t *words = image->sums.words;
    image->sums = image_plan(image->camera, points, weights, precision).sums;
    image->sums.words = words;
    image->weights = weights;
}

void image_deposit(const Image *image, ProjectDeposit deposit) {
    deposit.image = image->sums;
    LAUNCH(image->team->device, project_deposit, &deposit);
}

Status image_finish(Image *image) {
    const ImageSums *sums = &image->sums;
    int64_t pixels = image_pixels(sums);
    for (int d = sums->digits - 1; d >= 0; --d) {
        TRY(team_total(image->team, image->words, sums->words + d * pixels, (int)pixels, MPI_INT64_T,
                       MPI_SUM));
        double lower = d == sums->digits - 1 ? 0 : power_of_two(-sums->digit_bits),
               unit = d ? 1 : 1 / sums->scale;
#pragma omp parallel for if (pixels > 65536)
        for (int64_t k = 0; k < pixels; ++k)
            image->values[k] = ((double)image->words[k] + (lower > 0 ? lower * image->values[k] : 0)) * unit;
    }
    empty(image);
    return OK;
}

static Label digit_name(int digit) {
    return label_print("_image_%d", digit);
}

Status image_remember(const Image *image, Output *checkpoint) {
    int64_t pixels = image_pixels(&image->sums);
    for (int d = 0; d < image->sums.digits; ++d) {
        TRY(team_total(image->team, image->words, image->sums.words + d * pixels, (int)pixels, MPI_INT64_T,
                       MPI_SUM));
        TRY(output_shared(checkpoint, digit_name(d).text, ELEMENT_I64, pixels, image->words));
    }
    return OK;
}

Status image_recall(const Image *image, const Job *checkpoint) {
    int64_t pixels = image_pixels(&image->sums);
    for (int d = 0; d < image->sums.digits && image->team->comm->rank == 0; ++d) {
        TRY(job_read_dataset(checkpoint, digit_name(d).text, ELEMENT_I64, pixels, image->words));
        TRY(team_copy(image->team, image->sums.words + d * pixels, image->words,
                      pixels * sizeof *image->words));
    }
    return OK;
}

/* A lone light point still shows, unless the brightest pixel is more than five decades above it. */
static List choose_levels(const Image *image) {
    double high = image->weights.least;
    for (int64_t k = 0; k < image_pixels(&image->sums); ++k) high = fmax(high, image->values[k]);
    return (List){2, {fmax(image->weights.least / 32, high * 1e-5), high}};
}

Picture image_picture(Image *image) {
    List *levels = &image->camera->levels;
    if (!levels->count) *levels = choose_levels(image);
    return (Picture){.width = image->sums.width,
                     .height = image->sums.height,
                     .values = image->values,
                     .low = levels->values[0],
                     .high = levels->values[1]};
}
