// fft_transform and fft_work_bytes, for either layout of a batch.
#pragma once
#include "cuda/stream.cuh"

struct LaidShape : FftShape {
    bool interleaved; // complex data as [length…, count]
};

size_t cufft_work_bytes(Stream *stream, const LaidShape &shape);
void cufft_run(Stream *stream, const LaidShape &shape, void *in, void *out, void *work);
