/* Runs one primitive on the CUDA emulator. */
#ifndef CV_SUPPORT_EMULATED_CALL_H
#define CV_SUPPORT_EMULATED_CALL_H

#include "device/call.h"

/* As execute_with, by our own kernels. The call's rows are the second of two slices, and do not fill it. The first has
 * none, and this asserts that its partial sums are zeros. A test's first call draws the size of the emulated GPU, and
 * the order of its threads. */
void execute_on_emulator(cv_call call);

#endif
