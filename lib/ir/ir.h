/* The intermediate representation: types, graphs, and what an op must say about itself. */
#ifndef CV_IR_H
#define CV_IR_H

#include "ir/backward.h"
#include "ir/builtins.h"
#include "ir/graph.h"
#include "ir/print.h"

#endif
