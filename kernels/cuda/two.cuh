// Two reals that go together: a complex number, or the values of a pair of paths.
#pragma once

template <class Real> struct alignas(2 * sizeof(Real)) Two { Real x, y; };

template <class Real> __device__ inline Two<Real> operator+(Two<Real> a, Two<Real> b) {
    return {a.x + b.x, a.y + b.y};
}
template <class Real> __device__ inline Two<Real> operator-(Two<Real> a, Two<Real> b) {
    return {a.x - b.x, a.y - b.y};
}
template <class Real> __device__ inline Two<Real> operator*(Real a, Two<Real> b) {
    return {a * b.x, a * b.y};
}
// Part by part.
template <class Real> __device__ inline Two<Real> operator*(Two<Real> a, Two<Real> b) {
    return {a.x * b.x, a.y * b.y};
}
template <class Real> __device__ inline Two<Real> multiply_add(Real a, Two<Real> b, Two<Real> c) {
    return {fma(a, b.x, c.x), fma(a, b.y, c.y)};
}
template <class Real> __device__ inline Two<Real> complex_product(Two<Real> a, Two<Real> b) {
    return {fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x)};
}
// a b + c, as complex numbers.
template <class Real>
__device__ inline Two<Real> complex_multiply_add(Two<Real> a, Two<Real> b, Two<Real> c) {
    return {fma(a.x, b.x, fma(-a.y, b.y, c.x)), fma(a.x, b.y, fma(a.y, b.x, c.y))};
}
