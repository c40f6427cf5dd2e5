#include "engine/fourier.h"
#include <inttypes.h>
#include <math.h>

double fourier_work_bytes(Device *device, FftShape shape) {
    size_t bytes = device->backend->fft_work_bytes(device->stream, &shape);
    return bytes == SIZE_MAX ? INFINITY : (double)bytes;
}

Status fourier_run(Fourier *fourier, FftShape shape, void *in, void *out) {
    Device *device = fourier->team->device;
    double bytes = fourier_work_bytes(device, shape);
    if (isinf(bytes)) {
        TRY(device_status(device));
        return FAIL(FAILED,
                    "%s cannot plan %" PRId64 " transforms whose last length is %" PRId64
                    "; use more ranks, a smaller --max-memory, or --backend cpu",
                    device->name.text, shape.count, shape.length[shape.rank - 1]);
    }
    if ((size_t)bytes > fourier->work.bytes) {
        TRY(team_wait(fourier->team));
        TRY(buffer_replace(&fourier->work, device, (size_t)bytes));
    }
    LAUNCH(device, fft_transform, (&(FftCall){shape, in, out, fourier->work.memory}));
    return OK;
}
