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

#endif
