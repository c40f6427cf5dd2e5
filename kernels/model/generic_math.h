/* math.h for any number type, alike in C and CUDA: a function works in f32 if its arguments add up to a
 * float, and else in f64. tgmath.h would do, but it defines I. */
#pragma once
#include <math.h>
#include <stdlib.h>

#ifdef __CUDACC__
template <class SimgpuNumber> struct SimgpuReal { typedef double SimgpuType; };
template <> struct SimgpuReal<float> { typedef float SimgpuType; };
#define SIMGPU_AS(sum, x) (typename SimgpuReal<decltype((sum) + 0)>::SimgpuType)(x)
#define SIMGPU_MATH1(name, x) name(SIMGPU_AS(x, x))
#define SIMGPU_MATH2(name, x, y) name(SIMGPU_AS((x) + (y), x), SIMGPU_AS((x) + (y), y))
#define fma(x, y, z) \
    fma(SIMGPU_AS((x) + (y) + (z), x), SIMGPU_AS((x) + (y) + (z), y), SIMGPU_AS((x) + (y) + (z), z))
#define ldexp(x, exponent) ldexp(SIMGPU_AS(x, x), exponent)

template <class SimgpuA, class SimgpuB> inline auto simgpu_min(SimgpuA a, SimgpuB b) {
    return b < a ? b : a;
}
template <class SimgpuA, class SimgpuB> inline auto simgpu_max(SimgpuA a, SimgpuB b) {
    return a < b ? b : a;
}
template <class SimgpuA> inline auto simgpu_abs(SimgpuA a) {
    return a <= 0 ? 0 - a : a;
}
#define min(a, b) simgpu_min(a, b)
#define max(a, b) simgpu_max(a, b)
#define abs(a) simgpu_abs(a)
#else
#define SIMGPU_PICK(name, sum) _Generic((sum) + 0, float : name##f, default : (name))
#define SIMGPU_MATH1(name, x) SIMGPU_PICK(name, x)(x)
#define SIMGPU_MATH2(name, x, y) SIMGPU_PICK(name, (x) + (y))(x, y)
#define fma(x, y, z) SIMGPU_PICK(fma, (x) + (y) + (z))(x, y, z)
#define ldexp(x, exponent) SIMGPU_PICK(ldexp, x)(x, exponent)

/* The pair is made before either name exists, so calls can nest. */
#define SIMGPU_WITH(a, b, result)                                             \
    __extension__({                                                           \
        __auto_type both_ = (struct { __typeof__((a) + (b)) a_, b_; }){a, b}; \
        result;                                                               \
    })
#define min(a, b) SIMGPU_WITH(a, b, both_.b_ < both_.a_ ? both_.b_ : both_.a_)
#define max(a, b) SIMGPU_WITH(a, b, both_.a_ < both_.b_ ? both_.b_ : both_.a_)
#define abs(a) SIMGPU_WITH(a, 0, both_.a_ <= 0 ? 0 - both_.a_ : both_.a_)
#endif

#define acos(x) SIMGPU_MATH1(acos, x)
#define acosh(x) SIMGPU_MATH1(acosh, x)
#define asin(x) SIMGPU_MATH1(asin, x)
#define asinh(x) SIMGPU_MATH1(asinh, x)
#define atan(x) SIMGPU_MATH1(atan, x)
#define atanh(x) SIMGPU_MATH1(atanh, x)
#define cbrt(x) SIMGPU_MATH1(cbrt, x)
#define ceil(x) SIMGPU_MATH1(ceil, x)
#define cos(x) SIMGPU_MATH1(cos, x)
#define cosh(x) SIMGPU_MATH1(cosh, x)
#define erf(x) SIMGPU_MATH1(erf, x)
#define erfc(x) SIMGPU_MATH1(erfc, x)
#define exp(x) SIMGPU_MATH1(exp, x)
#define exp2(x) SIMGPU_MATH1(exp2, x)
#define expm1(x) SIMGPU_MATH1(expm1, x)
#define fabs(x) SIMGPU_MATH1(fabs, x)
#define floor(x) SIMGPU_MATH1(floor, x)
#define lgamma(x) SIMGPU_MATH1(lgamma, x)
#define llrint(x) SIMGPU_MATH1(llrint, x)
#define llround(x) SIMGPU_MATH1(llround, x)
#define log(x) SIMGPU_MATH1(log, x)
#define log10(x) SIMGPU_MATH1(log10, x)
#define log1p(x) SIMGPU_MATH1(log1p, x)
#define log2(x) SIMGPU_MATH1(log2, x)
#define lrint(x) SIMGPU_MATH1(lrint, x)
#define lround(x) SIMGPU_MATH1(lround, x)
#define nearbyint(x) SIMGPU_MATH1(nearbyint, x)
#define rint(x) SIMGPU_MATH1(rint, x)
#define round(x) SIMGPU_MATH1(round, x)
#define sin(x) SIMGPU_MATH1(sin, x)
#define sinh(x) SIMGPU_MATH1(sinh, x)
#define sqrt(x) SIMGPU_MATH1(sqrt, x)
#define tan(x) SIMGPU_MATH1(tan, x)
#define tanh(x) SIMGPU_MATH1(tanh, x)
#define tgamma(x) SIMGPU_MATH1(tgamma, x)
#define trunc(x) SIMGPU_MATH1(trunc, x)
#define atan2(x, y) SIMGPU_MATH2(atan2, x, y)
#define copysign(x, y) SIMGPU_MATH2(copysign, x, y)
#define fdim(x, y) SIMGPU_MATH2(fdim, x, y)
#define fmax(x, y) SIMGPU_MATH2(fmax, x, y)
#define fmin(x, y) SIMGPU_MATH2(fmin, x, y)
#define fmod(x, y) SIMGPU_MATH2(fmod, x, y)
#define hypot(x, y) SIMGPU_MATH2(hypot, x, y)
#define nextafter(x, y) SIMGPU_MATH2(nextafter, x, y)
#define pow(x, y) SIMGPU_MATH2(pow, x, y)
#define remainder(x, y) SIMGPU_MATH2(remainder, x, y)
