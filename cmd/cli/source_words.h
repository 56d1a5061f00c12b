/* A source of data as the command line gives it: a file, and options as key=value. */
#ifndef CV_CLI_SOURCE_WORDS_H
#define CV_CLI_SOURCE_WORDS_H

#include "config/load.h"

/* Returns it resolved. The options go over those of `defaults`, which may be NULL. */
cv_yaml *cv_source_from_words(cv_arena *arena, const cv_yaml *defaults, const char *path, cv_overrides options,
                              cv_error *err);

bool cv_overrides_have(cv_overrides words, const char *key);

#endif
