/* All the headers of lib/base at once. Prefer to include the particular ones. */
#ifndef CV_BASE_BASE_H
#define CV_BASE_BASE_H

#include "base/common.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/os/cgroup.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/lock.h"
#include "base/os/machine.h"
#include "base/os/module.h"
#include "base/os/output.h"
#include "base/os/threads.h"
#include "base/shape.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/version.h"

#ifndef __cplusplus /* it needs C's atomics, and CUDA kernels include this header too */
#include "base/os/eventcount.h"
#endif

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#endif
