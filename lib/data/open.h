/* From the spec and the catalogue to splits that can be read. */
#ifndef CV_DATA_OPEN_H
#define CV_DATA_OPEN_H

#include "base/memory.h"
#include "data/split/spec.h"
#include "data/split/split.h"

#include <jansson.h>

/* Opens the splits that the catalogue lists, and those that are held out of them; the others get no name. It borrows
 * `data`, which has been resolved, and the catalogue. */
bool cv_data_open(cv_split splits[CV_SPLIT_COUNT], const cv_yaml *data, const json_t *catalogue, cv_arena *arena,
                  cv_error *err);

#endif
