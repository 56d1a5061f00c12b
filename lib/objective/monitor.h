/* The keys of anything that watches a column of the log: the best checkpoint, early stopping, a schedule. */
#ifndef CV_OBJECTIVE_MONITOR_H
#define CV_OBJECTIVE_MONITOR_H

#include "yaml/yaml.h"

/* clang-format off */
#define CV_MONITOR_ARGS \
    {"monitor", CV_ARG_TEXT, .help = "A column of the log: val_loss, or train_loss with no validation."}, \
    {"mode", CV_ARG_WORD, .words = "min max", .help = "Which way is better; follows from the figure."}
/* clang-format on */

#endif
