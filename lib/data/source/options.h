/* The options of a source, as a spec or a command line gives them. */
#ifndef CV_DATA_SOURCE_OPTIONS_H
#define CV_DATA_SOURCE_OPTIONS_H

#include "data/source/cut.h"
#include "yaml/node.h"
#include "yaml/table.h"

extern const cv_arg cv_source_args[];

bool cv_source_has_option(const char *key);

/* Checks the options, each by itself and then together. `owner` names the source in messages. */
cv_yaml *cv_source_resolve(cv_arena *arena, const cv_yaml *written, const char *owner, cv_error *err);

typedef struct {
    const cv_yaml *files; /* a path or glob, or a list of them; NULL if they are left to the split */
    cv_cut cut;
} cv_source_options;

/* Of a resolved source, which it borrows. */
cv_source_options cv_source_options_of(const cv_yaml *source);

/* A number or a list of them, as a shape; NULL has no axes. Numbers beyond CV_MAX_AXES are left out. */
cv_shape cv_shape_of_sizes(const cv_yaml *sizes);

#endif
