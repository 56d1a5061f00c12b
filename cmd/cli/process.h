/* Making the process fit to run in. */
#ifndef CV_CLI_PROCESS_H
#define CV_CLI_PROCESS_H

#include <stdbool.h>

/* False if a standard stream is closed and cannot be replaced. */
bool cv_process_prepare(void);

#endif
