/* One-dimensional transforms through FFTW, and their plans. These serve every vector level. */
#pragma once
#include "cpu/kernels.h"

/* `count` lines, with the steps from one to the next. */
typedef struct {
    Precision precision;
    FftKind kind;
    int64_t length, count, in_step, out_step;
    int64_t threads;
} FftLines;

/* Gives a plan for arrays that are aligned like these, and as much in place; or fails the stream and gives
 * NULL. It lasts until many other plans have been asked for. */
const struct FftPlan *lines_plan(Stream *stream, FftLines lines, void *in, void *out);
/* Any thread may call it. */
void lines_transform(const struct FftPlan *plan, void *in, void *out);
/* Whether FFTW takes an array to be aligned like the scratch. */
bool lines_are_aligned(void *array);
void lines_forget_plans(Stream *stream);

/* FFTW finds its own memory, so these are estimates, for the budget. The area itself is never touched. */
size_t lines_work_bytes(Stream *stream, const FftShape *shape);
size_t lines_pass_bytes(Stream *stream, const FftPass *pass);
