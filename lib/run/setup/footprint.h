/* Whether a session fits in the host's memory. Linux grants memory before it has it, and kills a process that then uses
 * too much. So this is asked once all has been planned and reserved, and before any of it is touched. */
#ifndef CV_RUN_SETUP_FOOTPRINT_H
#define CV_RUN_SETUP_FOOTPRINT_H

#include "engine/session.h"

/* Refuses a session that would not fit beside the other ranks of its host. Its tensors are to be filled from a file of
 * this size, or from none. All ranks call it together. */
bool cv_footprint_check(const cv_session *session, size_t file_bytes, cv_error *err);

#endif
