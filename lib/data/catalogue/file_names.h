/* Files and their labels pair by position. Where their names show that another pairing is meant, it is refused. */
#ifndef CV_DATA_CATALOGUE_FILE_NAMES_H
#define CV_DATA_CATALOGUE_FILE_NAMES_H

#include "data/catalogue/pairing.h"

/* For a source whose files were found by a glob: refuses two files that are paired though each belongs with another. */
bool cv_pair_check_names(const cv_pair *pair, cv_error *err);

/* Refuses a table with a row for each of x's files, if a column names them in another order. */
bool cv_pair_check_listed_names(const cv_pair *pair, cv_error *err);

#endif
