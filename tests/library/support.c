#include "support.h"
#include <stdio.h>
#include <unistd.h>

enum { BLOCK_LIMIT = 4096, FENCE = 8, FENCE_VALUE = 12345 };

const char *backend;
int rank, ranks;
bool on_device;
simgpu *context;

static void *blocks[BLOCK_LIMIT];
static int block_count, real_out, real_error;
static FILE *heard;

void begin_listening(void) {
    if (!heard) {
        heard = tmpfile();
        real_out = dup(STDOUT_FILENO);
        real_error = dup(STDERR_FILENO);
    }
    fflush(NULL);
    dup2(fileno(heard), STDOUT_FILENO);
    dup2(fileno(heard), STDERR_FILENO);
}

void expect(simgpu_status status, simgpu_status wanted, const char *words, const char *file, int line) {
    char printed[512] = "";
    fflush(NULL);
    dup2(real_out, STDOUT_FILENO);
    dup2(real_error, STDERR_FILENO);
    if (pread(fileno(heard), printed, sizeof printed - 1, 0)) {
        fclose(heard);
        heard = NULL;
        fail_msg("%s:%d printed: %s", file, line, printed);
    }
    if (status != wanted || !strstr(simgpu_message(), words))
        fail_msg("%s:%d gave status %d on rank %d; the last message is: %s", file, line, status, rank,
                 simgpu_message());
}

void reopen(simgpu_backend_choice choice, int card) {
    simgpu_close(context);
    SUCCEEDS(simgpu_open(MPI_COMM_WORLD, choice, card, &context));
}

int begin_case(void **state) {
    (void)state;
    reopen(backend_is("cpu") ? SIMGPU_CPU : SIMGPU_CUDA, SIMGPU_ANY_CARD);
    return 0;
}

int end_case(void **state) {
    (void)state;
    simgpu_close(context);
    context = NULL;
    while (block_count) free(blocks[--block_count]);
    unsetenv("STANDIN_FAIL_AFTER");
    unsetenv("STANDIN_ROOM");
    unsetenv("STANDIN_DOWNLOAD");
    return 0;
}

double *zeros(int64_t count) {
    double *block = calloc(count + 1, sizeof *block);
    if (!block || block_count == BLOCK_LIMIT) abort();
    return blocks[block_count++] = block;
}

double *noise(int64_t count, uint64_t seed) {
    double *values = zeros(count);
    for (int64_t k = -4; k < count; ++k) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        if (k >= 0) values[k] = ldexp((double)(seed >> 40), -23) - 1; /* exact in f32 too */
    }
    return values;
}

/* Host arrays are aligned no better than a double, which is all that a caller promises. */
simgpu_array place(simgpu_type type, const double *values, int64_t count) {
    simgpu_array host = {zeros(count + FENCE + 1) + 1, count + FENCE, type}, array = host;
    for (int64_t k = 0; k < host.count; ++k) {
        double value = k >= count ? FENCE_VALUE : values ? values[k] : NAN;
        if (type == SIMGPU_F32)
            ((float *)host.data)[k] = (float)value;
        else
            ((double *)host.data)[k] = value;
    }
    if (on_device) {
        SUCCEEDS(simgpu_allocate(context, type, host.count, &array));
        SUCCEEDS(simgpu_copy(context, array, host));
    }
    array.count = count;
    return array;
}

double *fetch(simgpu_array array) {
    array.count += FENCE;
    simgpu_array host = array;
    if (on_device) {
        host.data = zeros(array.count);
        SUCCEEDS(simgpu_copy(context, host, array));
    }
    double *values = zeros(host.count);
    for (int64_t k = 0; k < host.count; ++k)
        values[k] = host.type == SIMGPU_F32 ? ((float *)host.data)[k] : ((double *)host.data)[k];
    for (int64_t k = host.count - FENCE; k < host.count; ++k) assert_true(values[k] == FENCE_VALUE);
    return values;
}

void matches(simgpu_array array, const double *wanted, double tolerance, const char *file, int line) {
    const double *values = fetch(array);
    double largest = 0;
    for (int64_t k = 0; k < array.count; ++k) largest = fmax(largest, fabs(wanted[k]));
    for (int64_t k = 0; k < array.count; ++k)
        if (isnan(wanted[k]) ? !isnan(values[k]) : !(fabs(values[k] - wanted[k]) <= tolerance * largest))
            fail_msg("%s:%d: value %ld on rank %d is %.17g, not %.17g", file, line, (long)k, rank, values[k],
                     wanted[k]);
}
