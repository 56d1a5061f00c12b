/* `extends`: a spec that starts from others. */
#ifndef CV_CONFIG_COMPOSE_EXTENDS_H
#define CV_CONFIG_COMPOSE_EXTENDS_H

#include "yaml/node.h"

/* How many files one spec may read in all. A file counts each time that it is named. */
enum { CV_MAX_EXTENDED_FILES = 64 };

/* Reads a spec, laid over the files that it extends. Each value keeps the origin of the file that has it. */
cv_yaml *cv_spec_read(cv_arena *arena, const char *path, cv_error *err);

#endif
