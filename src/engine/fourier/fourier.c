#include "engine/fourier/fourier.h"
#include "device/module.h"
#include <inttypes.h>
#include <math.h>

double fourier_work_bytes(Device *device, FftShape shape) {
    size_t bytes = device->backend->fft_work_bytes(device->stream, &shape);
    return bytes == SIZE_MAX ? INFINITY : (double)bytes;
}

Status fourier_reserve(Fourier *fourier, double work_bytes) {
    if (isinf(work_bytes) || work_bytes <= (double)fourier->work.bytes) return OK;
    TRY(team_wait(fourier->team));
    return buffer_replace(&fourier->work, fourier->team->device, (size_t)work_bytes);
}

static Status make_room(Fourier *fourier, double bytes, int64_t length) {
    Device *device = fourier->team->device;
    if (!isinf(bytes)) return fourier_reserve(fourier, bytes);
    TRY(device_status(device));
    return FAIL(FAILED,
                "%s cannot plan transforms of length %" PRId64
                "; use more ranks, a smaller --max-memory, or --backend cpu",
                device->name.text, length);
}

Status fourier_run(Fourier *fourier, FftShape shape, void *in, void *out) {
    Device *device = fourier->team->device;
    TRY(make_room(fourier, fourier_work_bytes(device, shape), shape.length[shape.rank - 1]));
    LAUNCH(device, fft_transform,
           (&(FftCall){.shape = shape, .in = in, .out = out, .work = fourier->work.memory}));
    return OK;
}

double fourier_pass_bytes(Device *device, FftPass pass) {
    size_t bytes = device->backend->fft_pass_bytes(device->stream, &pass);
    return bytes == SIZE_MAX ? INFINITY : (double)bytes;
}

Status fourier_pass(Fourier *fourier, FftPass pass) {
    if (!pass.outer || !pass.inner) return OK;
    TRY(make_room(fourier, fourier_pass_bytes(fourier->team->device, pass), pass.length));
    pass.work = fourier->work.memory;
    LAUNCH(fourier->team->device, fft_pass, &pass);
    return OK;
}

Status fourier_on_host(FftShape shape, void *in, void *out) {
    CpuLevel level;
    Device host;
    TRY(module_cpu_level(&level));
    TRY(device_open(&host, level.backend, 0, 1, "the host"));
    LAUNCH(&host, fft_transform, (&(FftCall){.shape = shape, .in = in, .out = out}));
    Status status = device_status(&host);
    device_close(&host);
    return status;
}
