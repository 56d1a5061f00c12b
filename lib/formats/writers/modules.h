/* What the modules export for writing. A symbol's number goes up when the structs that it shares change. */
#ifndef CV_FORMATS_WRITERS_MODULES_H
#define CV_FORMATS_WRITERS_MODULES_H

#include "formats/writers/writer.h"

#define CV_MODULE_WRITER __attribute__((visibility("default"))) cv_writer_opener *const cv_module_writer_v1
#define CV_MODULE_WRITER_SYMBOL "cv_module_writer_v1"

#endif
