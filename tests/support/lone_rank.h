/* A rank with no peers, inside the test's own process. */
#ifndef CV_SUPPORT_LONE_RANK_H
#define CV_SUPPORT_LONE_RANK_H

#include "engine/context.h"
#include "support/test.h"

/* On two threads of the CPU, or after use_emulator on the emulated CUDA back end. */
cv_rank open_lone_rank(void);
cv_rank open_lone_rank_with(const cv_backend_settings *settings);
void close_lone_rank(cv_rank rank);

/* The emulated back end by itself. */
cv_backend *open_emulator(const cv_backend_settings *settings, cv_error *err);

/* For a session on such a rank. The spec must be valid. */
const cv_config *load_config(cv_arena *arena, const char *spec);

#endif
