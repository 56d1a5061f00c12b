/* Under `normalize` with `restore`, a model learns normalised targets, and its predictions go back to the data's units.
 */
#ifndef CV_MODEL_UNITS_H
#define CV_MODEL_UNITS_H

#include "model/builder.h"

/* Once the transforms are recorded: refuses a `restore` that is not the last thing done to the target. */
bool cv_units_check(const cv_builder *b);

/* `value` is the model's output or its target. It stays as it is if there is nothing to restore. */
cv_value cv_units_restore(const cv_builder *b, cv_value value);

#endif
