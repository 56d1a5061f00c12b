/* All that a test needs to drive the program from outside, as a user does. Paths are relative to the test's folder. */
#ifndef CV_SUPPORT_LAB_H
#define CV_SUPPORT_LAB_H

#include "support/files.h"
#include "support/program.h"
#include "support/results.h"
#include "support/test.h"
#include "support/text.h"

#endif
