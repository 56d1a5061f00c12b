/* What this machine's processor is, and which instruction sets it can run. */
#ifndef CV_DEVICE_CPU_PROCESSOR_H
#define CV_DEVICE_CPU_PROCESSOR_H

#include "base/error.h"

#include <stddef.h>

/* A processor that can run one can run those before it. */
enum { CV_PORTABLE = 0, CV_AVX2 = 1, CV_AVX512 = 2 }; /* on x86-64 */
enum { CV_NEON = 1 };                                 /* on 64-bit ARM */

/* The best that the processor has, or the lower one that the environment variable CVTRAIN_ISA names; -1 on error. */
int cv_cpu_instruction_set(cv_error *err);
const char *cv_cpu_instruction_set_name(int set);

/* The maker's name for it, or "unknown". */
void cv_cpu_model(char *model, size_t size);

#endif
