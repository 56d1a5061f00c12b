/* Which number each class of text labels gets, when the weights come from a checkpoint that has numbered some already.
 */
#ifndef CV_RUN_FILES_CLASSES_H
#define CV_RUN_FILES_CLASSES_H

#include "formats/safetensors.h"

#include <jansson.h>

/* A new list of the names that a checkpoint has for its classes; NULL if it has none. */
json_t *cv_classes_stored(const cv_safetensors *file);

/* A new list in which the `inherited` classes keep their numbers. Each of the `own` that is not among them gets the
 * next number while there are fewer than `room`, and then that of an inherited class which is not among the own. */
json_t *cv_classes_merge(const json_t *inherited, const json_t *own, size_t room);

#endif
