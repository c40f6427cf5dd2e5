/* Fourier transforms on one device, through cuFFT or FFTW. The backend keeps the plans and this keeps their
 * work area, so a repeated transform allocates nothing. */
#pragma once
#include "comm/team.h"

/* Start it as {.team = …}. It must stay where it is until the team closes. */
typedef struct {
    Team *team;
    Buffer work;
} Fourier;

/* The size of the library's work area; infinite if it can make no plan. */
LOCAL double fourier_work_bytes(Device *device, FftShape shape);

/* Grows the work area ahead of need, since that must not happen during a trade. */
LOCAL Status fourier_reserve(Fourier *fourier, double work_bytes);

/* Queues fft_transform; see api/fft.h. */
LOCAL Status fourier_run(Fourier *fourier, FftShape shape, void *in, void *out);

/* The same for fft_pass. */
LOCAL double fourier_pass_bytes(Device *device, FftPass pass);
LOCAL Status fourier_pass(Fourier *fourier, FftPass pass);

/* fourier_run at once, on one core of the host, for tables that are made only once. */
LOCAL Status fourier_on_host(FftShape shape, void *in, void *out);
