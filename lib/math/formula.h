/* A formula is a function that is written once, and that every back end's compiler puts into its own loops. It has no
 * branch that a compiler cannot turn into a selection, and no operation whose rounding depends on where in a loop it
 * falls. It is both C and C++, and so has no designated initialisers. */
#ifndef CV_MATH_FORMULA_H
#define CV_MATH_FORMULA_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CV_FORMULA static __host__ __device__ __forceinline__
#else
#define CV_FORMULA static inline __attribute__((always_inline))
#endif

/* For a short loop of constant length, whose variables can then stay in registers. */
#if defined(__CUDA_ARCH__)
#define CV_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__)
#define CV_UNROLL /* nvcc's host code needs none; instrumented, the unrolled loops take minutes to compile */
#else
#define CV_UNROLL _Pragma("GCC unroll 32")
#endif

#endif
