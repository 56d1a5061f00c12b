/* From a node to what a back end is given. */
#ifndef CV_COMPILE_CALL_H
#define CV_COMPILE_CALL_H

#include "device/call.h"

/* The operands have their types, but no place in memory yet. It borrows the node's attributes. */
cv_call cv_call_of(const cv_node *primitive);

#endif
