/* The catalogue: the result of the one look at every file before training. One process makes it and hands it on as
 * JSON, so that a rank opens only the files that it reads. */
#ifndef CV_DATA_CATALOGUE_CATALOGUE_H
#define CV_DATA_CATALOGUE_CATALOGUE_H

#include "data/split/reading.h"
#include "data/split/spec.h"

#include <jansson.h>

typedef struct {
    unsigned wanted;   /* a bit for each split; for one that is held out, the files of its whole are looked at */
    bool are_streamed; /* they will be read front to back, so fewer of them need a decoded copy */
    bool covers_edges; /* see data/source/cut.h */
    bool takes_mixed_shapes;

    /* If labels are text, the catalogue's "classes" are these or, if this is NULL, those of the training split. */
    json_t *classes;
} cv_catalogue_request;

/* Looks at the files, and logs its warnings. `data` has been resolved. */
json_t *cv_data_catalogue(const cv_yaml *data, const cv_catalogue_request *request, cv_error *err);

/* What follows is borrowed from the catalogue, and NULL if it is not there. */

const char *cv_catalogue_fingerprint(const json_t *catalogue, cv_split_id id);
const json_t *cv_catalogue_classes(const json_t *catalogue);

/* As it was requested. */
bool cv_catalogue_covers_edges(const json_t *catalogue);

/* The different texts among a split's labels, sorted. */
json_t *cv_catalogue_label_texts(const json_t *catalogue, cv_split_id id);

typedef struct {
    const json_t *entry; /* see data/source/entry.h */
    cv_reading reading;
    cv_pairing pairing;
} cv_catalogued_source;

cv_catalogued_source cv_catalogue_source(const json_t *catalogue, cv_split_id id, int index);

#endif
