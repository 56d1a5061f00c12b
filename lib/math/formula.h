/* A formula is a function that is written once, and that every back end's compiler puts into its own loops. */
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
