/* A source's entry in the catalogue: what one process has surveyed, as JSON for the ranks to read. */
#ifndef CV_DATA_SOURCE_ENTRY_H
#define CV_DATA_SOURCE_ENTRY_H

#include "data/source/source.h"
#include "data/source/survey.h"

#include <jansson.h>

/* NULL if one of its texts is not UTF-8. It sorts the survey's texts, so that no more can be added. */
json_t *cv_source_entry_create(cv_survey *survey);

/* The sorted texts, as a list; NULL if it holds numbers. Borrowed. It takes NULL for an entry. */
json_t *cv_source_entry_texts(const json_t *entry);

/* Sets a source's type, files and texts. It borrows the entry's strings. If it holds texts, they are numbered by the
 * list `classes`, unless that is NULL. */
bool cv_source_entry_read(const json_t *entry, const json_t *classes, cv_source *source, cv_arena *arena,
                          cv_error *err);

#endif
