/* One HTML page about runs, which needs no network and no scripts. */
#ifndef CV_REPORT_H
#define CV_REPORT_H

#include "train/train.h"

/* With `evaluates`, each run's best checkpoint is run on its data, if that can be found. */
bool cv_report(cv_site *site, const char *const *folders, int count, const char *path, bool evaluates, cv_error *err);

#endif
