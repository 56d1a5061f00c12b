/* Text files as other systems save them. */
#ifndef CV_BASE_ENCODING_H
#define CV_BASE_ENCODING_H

#include "base/error.h"

#include <stddef.h>

/* UTF-8 from UTF-8 or UTF-16, with or without a byte-order mark, or else from Windows-1252. The caller frees it. */
char *cv_text_decode(const char *bytes, size_t size, cv_error *err);

/* The same from an encoding that is known, by iconv's name for it. */
char *cv_text_convert(const char *encoding, const char *bytes, size_t size, cv_error *err);

#endif
