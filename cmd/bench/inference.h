/* `bench --predict`: times a checkpoint's model as the C library runs it. */
#ifndef CV_BENCH_INFERENCE_H
#define CV_BENCH_INFERENCE_H

#include "cli/command.h"

/* With 0 steps, it takes as many as fit in about a second. Returns a new object like that of training steps. */
json_t *cv_bench_inference(const cv_invocation *invocation, int64_t steps, cv_error *err);

void cv_bench_print_inference(json_t *result);

#endif
