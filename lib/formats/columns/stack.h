/* One array that reads several of the same shape: side by side along a new last axis, as real and imaginary parts, or
 * both. */
#ifndef CV_FORMATS_COLUMNS_STACK_H
#define CV_FORMATS_COLUMNS_STACK_H

#include "formats/array.h"
#include "formats/columns/selection.h"

/* It has no parts yet, and can be read once it has all `selection.count`. Borrows `path`. */
cv_array *cv_stack_create(const char *path, cv_selection selection, cv_error *err);

/* Takes over `part`, even if this fails. `key` is for messages. */
bool cv_stack_add(cv_array *stack, cv_array *part, const char *key, cv_error *err);

/* Whether the part stores its axes in another order than the stack's first. It is then read an element at a time. */
bool cv_stack_must_reorder(const cv_array *stack, const cv_array *part);

#endif
