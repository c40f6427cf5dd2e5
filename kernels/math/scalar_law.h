/* math/pair_law.h for one pair at a time in f64, on any device. */
#pragma once
#include "math/atomic.h"
#include "math/law.h"

/* A GPU's own files bring cuda/pair_law.cuh. */
#ifndef PAIR_FORMULA
typedef double Lanes;
#define LANES_OF(constant) ((double)(constant))
#define lanes_fma(a, b, c) ((a) * (b) + (c))
#define lanes_inverse_root(r2) (1 / sqrt(r2))
#define lanes_if_below(a, b, below, otherwise) ((a) < (b) ? (below) : (otherwise))
#define lanes_any_below(a, b) ((a) < (b))
#define PAIR_FORMULA FORMULA
#include "math/pair_law.h"
#endif
