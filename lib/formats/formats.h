/* Files: arrays of samples in each format, safetensors and pictures. */
#ifndef CV_FORMATS_FORMATS_H
#define CV_FORMATS_FORMATS_H

#include "formats/array.h"
#include "formats/columns/compose.h"
#include "formats/open.h"
#include "formats/picture.h"
#include "formats/readers/npy.h"
#include "formats/registry.h"
#include "formats/safetensors.h"

#endif
