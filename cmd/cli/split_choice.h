/* For the commands that take --split. */
#ifndef CV_CLI_SPLIT_CHOICE_H
#define CV_CLI_SPLIT_CHOICE_H

#include "cli/command.h"

bool cv_split_find(const cv_config *config, const char *name, cv_split_id *split, cv_error *err);

/* The split whose files hold the samples of this one. */
cv_split_id cv_split_owner_in(const cv_config *config, cv_split_id split);

/* Opens the split, and checks that the model and its weights can evaluate it. */
bool cv_split_open_checked(const cv_site *site, cv_experiment *e, cv_split_id split, cv_error *err);

#endif
