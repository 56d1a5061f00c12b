/* A file mapped into memory, which may be cut while it is being read. */
#ifndef CV_FORMATS_PLAIN_MAPPING_H
#define CV_FORMATS_PLAIN_MAPPING_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    unsigned char *data; /* NULL if the file could not be mapped */
    size_t size;
    volatile bool is_lost;
} cv_mapping;

void cv_mapping_open(cv_mapping *mapping, int fd, size_t size);
void cv_mapping_close(cv_mapping *mapping);

/* Takes them out of this process's memory. They come back if they are read again. */
void cv_mapping_release_pages(cv_mapping *mapping);

/* Every read of `data` goes between these two. The second is false if a page was missing, and zeros were read. */
void cv_mapping_begin_read(cv_mapping *mapping);
bool cv_mapping_end_read(const cv_mapping *mapping);

#endif
