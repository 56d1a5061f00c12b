/* A first spec for a training split. */
#ifndef CV_INIT_STARTER_H
#define CV_INIT_STARTER_H

#include "data/data.h"

/* Its text, for the caller to free. This opens the split's files, to learn the shapes. */
char *cv_starter_spec(const cv_suggestion *suggestion, cv_error *err);

#endif
