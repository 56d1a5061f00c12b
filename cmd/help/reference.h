/* The reference, on standard output: every layer, loss, metric, optimiser, schedule and generator of data. */
#ifndef CV_HELP_REFERENCE_H
#define CV_HELP_REFERENCE_H

#include "base/error.h"

void cv_reference_print_all(void);

/* Only the names. */
void cv_reference_print_index(void);

/* All the entries of one name. */
bool cv_reference_print(const char *name, cv_error *err);

#endif
