/* A first spec for some data. */
#ifndef CV_INIT_STARTER_H
#define CV_INIT_STARTER_H

#include "data/data.h"

/* For a spec that will be saved in `folder`, a real path. It looks at all the data. The caller frees the text. */
char *cv_starter_spec(const cv_guess *guess, const char *folder, cv_error *err);

#endif
