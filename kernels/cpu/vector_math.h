/* exp, log, sin and cos of a Vector: from glibc's libmvec where there is one, and else a lane at a time. */
#pragma once
#include "cpu/vector.h"

#if REAL_BITS == 32
#define SCALAR_MATH(name) name##f
#define BY_PRECISION(single, dual) single
#else
#define SCALAR_MATH(name) name
#define BY_PRECISION(single, dual) dual
#endif

#if defined(__x86_64__) && defined(__GLIBC__)
#if VECTOR_BYTES == 64
#define VECTOR_ABI BY_PRECISION("eN16", "eN8")
#elif VECTOR_BYTES == 32
#define VECTOR_ABI BY_PRECISION("dN8", "dN4")
#else
#define VECTOR_ABI BY_PRECISION("bN4", "bN2")
#endif
#define VECTOR_FUNCTION(name) \
    __attribute__((const))    \
    Vector vector_##name(Vector) __asm__("_ZGV" VECTOR_ABI "v_" #name BY_PRECISION("f", ""));
#else
#define VECTOR_FUNCTION(name)                                                          \
    INLINE Vector vector_##name(Vector x) {                                            \
        for (int lane = 0; lane < LANES; ++lane) x[lane] = SCALAR_MATH(name)(x[lane]); \
        return x;                                                                      \
    }
#endif

VECTOR_FUNCTION(exp)
VECTOR_FUNCTION(log)
VECTOR_FUNCTION(sin)
VECTOR_FUNCTION(cos)
