/* Object headers that a later libhdf5 wrote, made readable for this one. */
#ifndef CV_FORMATS_MODULES_HDF5_IO_HEADERS_H
#define CV_FORMATS_MODULES_HDF5_IO_HEADERS_H

#include <stdbool.h>
#include <stddef.h>

enum { CV_HEADER_PREFIX_BYTES = 34 }; /* the most that come before an object header's messages */

/* The size of the first block of the header that starts with these CV_HEADER_PREFIX_BYTES, or 0 if none does. */
size_t cv_header_size(const unsigned char *prefix);

/* Lowers the versions of the types in one whole block of a header. A first block sets `has_creation_order`, which the
 * blocks that continue it need. */
void cv_header_downgrade(unsigned char *block, size_t size, bool *has_creation_order);

#endif
