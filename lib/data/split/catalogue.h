/* The catalogue: the result of the one look at every file before training. One process makes it and hands it on as
 * JSON, so that a rank opens only the files that it reads. */
#ifndef CV_DATA_SPLIT_CATALOGUE_H
#define CV_DATA_SPLIT_CATALOGUE_H

#include "data/split/reading.h"
#include "data/split/spec.h"

#include <jansson.h>

/* Looks at the files of the splits whose bits are set in `wanted`, or of those that they are held out of. `data` has
 * been resolved. Files that `are_streamed` will be read front to back, so fewer of them need a decoded copy.
 *
 * If labels are text, the catalogue's "classes" are `classes` or, if that is NULL, those of the training split. */
json_t *cv_data_catalogue(const cv_yaml *data, unsigned wanted, bool are_streamed, json_t *classes, cv_error *err);

/* What follows is borrowed from the catalogue, and NULL if it is not there. */

const char *cv_catalogue_fingerprint(const json_t *catalogue, cv_split_id id);
const json_t *cv_catalogue_classes(const json_t *catalogue);

typedef struct {
    const json_t *entry; /* see data/source/entry.h */
    cv_reading reading;
    bool is_per_file;
} cv_catalogued_source;

cv_catalogued_source cv_catalogue_source(const json_t *catalogue, cv_split_id id, int index);

#endif
