/* The types of the inputs that a model was trained on, as a checkpoint's metadata has them:
 *
 *   [{"name": "kspace", "complex": true, "shape": [8, 64, 64]}, {"name": "mask", "complex": false, "shape": [64]}]
 *
 * With these, the model can be recorded without the inputs that a prediction does not read. If
 * predictions undo a transform of the targets, a last entry with "target": true has the type that those had. */
#ifndef CV_RUN_FILES_INPUT_TYPES_H
#define CV_RUN_FILES_INPUT_TYPES_H

#include "engine/network.h"

#include <jansson.h>

/* A new list, of all inputs. A first input with no name of its own is called `input`. */
json_t *cv_input_types_list(const cv_network *network);

bool cv_input_types_have_target(const json_t *list);

/* Fills in the parts, which borrow their names from the list. False if it is malformed. */
bool cv_input_types_read(const json_t *list, cv_sample_part parts[CV_MAX_SOURCES]);

#endif
