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
double fourier_work_bytes(Device *device, FftShape shape);

/* Queues fft_transform; see api/fft.h. */
Status fourier_run(Fourier *fourier, FftShape shape, void *in, void *out);
