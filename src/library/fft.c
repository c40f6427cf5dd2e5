#include "math/fft.h"
#include "library/call.h"
#include <math.h>

_Static_assert((int)SIMGPU_INVERSE == FFT_INVERSE && (int)SIMGPU_REAL_FORWARD == FFT_REAL_FORWARD &&
                   (int)SIMGPU_REAL_INVERSE == FFT_REAL_INVERSE,
               "kinds pass as they are");

typedef struct {
    FftShape shape;
    const int64_t *length;
} Arguments;

static Status take_arrays(Call *call, FftShape shape, double points, void **in, void **out) {
    simgpu_array given = call->request->arrays[0], made = call->request->arrays[1];
    int64_t last = shape.length[shape.rank - 1], kept = last / 2 + 1;
    bool real = fft_is_real(shape.kind), from_modes = shape.kind == FFT_REAL_INVERSE,
         in_place = given.data == made.data;
    double space = (double)shape.count * points * (real ? 1 : 2),
           modes = real && last ? 2 * space / (double)last * (double)kept : space;
    TRY(array_require(made, "out", given.type, from_modes ? space : modes));
    if (real && in_place && space > 0)
        return FAIL(BAD_INPUT, "a real transform cannot be in place; give two arrays");
    TRY(call_take(call, given, "in", given.type, from_modes ? modes : space,
                  in_place ? READS | WRITES : READS, in));
    *out = *in;
    return in_place ? OK : call_take(call, made, "out", given.type, (double)made.count, WRITES, out);
}

static Status transform(Call *call, void *given) {
    Arguments *arguments = given;
    FftShape *shape = &arguments->shape;
    if ((unsigned)shape->kind > FFT_REAL_INVERSE || shape->rank < 1 || shape->rank > 3 ||
        !arguments->length || shape->count < 0)
        return FAIL(
            BAD_INPUT,
            "a transform is one of four kinds, over 1 to 3 axes with a length each, on a batch of 0 or more");
    double points = 1;
    for (int axis = 0; axis < shape->rank; ++axis) {
        points *= (double)(shape->length[axis] = arguments->length[axis]);
        if (shape->length[axis] < 0) return FAIL(BAD_INPUT, "shape has a negative length");
    }
    void *in = NULL, *out = NULL;
    TRY(take_arrays(call, *shape, points, &in, &out));
    int64_t reals = call->request->arrays[1].count;
    if (!reals) return OK;

    /* The first choice's work area is kept. A CPU that took over needs only a nominal one. */
    simgpu *context = call->context;
    Fourier *fourier = &context->fourier;
    if (call->device->stream != context->machine.first.stream) {
        TRY(POOL_ALLOCATE(&call->job->pool, fourier, 1));
        fourier->team = call->team;
    }
    double work_bytes = fourier_work_bytes(call->device, *shape);
    Status status = fourier_reserve(fourier, work_bytes);
    call->device->refused |= status != OK || isinf(work_bytes); /* memory or a plan, which a CPU may have */
    TRY(status);
    TRY(call_start_clock(call));
    if (!fft_is_real(shape->kind) && in != out) {
        device_copy(call->device, out, in, reals * real_bytes(shape->precision));
        in = out;
    }
    TRY(fourier_run(fourier, *shape, in, out));
    if (shape->kind == FFT_INVERSE || shape->kind == FFT_REAL_INVERSE)
        LAUNCH(call->device, fft_scale,
               (&(FftScale){
                   .precision = shape->precision, .values = out, .count = reals, .factor = 1 / points}));
    return OK;
}

simgpu_status simgpu_fft(simgpu *context, simgpu_transform operation, int dimensions, const int64_t *shape,
                         int64_t batch, simgpu_array in, simgpu_array out) {
    FftShape all = {
        .precision = (Precision)in.type, .kind = (FftKind)operation, .rank = dimensions, .count = batch};
    return call_local(context, REQUEST(transform, (&(Arguments){all, shape}), in, out));
}
