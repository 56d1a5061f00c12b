/* A file or folder that is open for a format to read, and the files beside it. */
#ifndef CV_FORMATS_INPUT_H
#define CV_FORMATS_INPUT_H

#include "base/error.h"
#include "base/names.h"
#include "formats/paths.h"
#include "formats/request.h"
#include "formats/stamp.h"

#include <stddef.h>

enum { CV_MAGIC_BYTES = 512 }; /* the header of a tar archive */

typedef struct {
    const char *path; /* borrowed */
    cv_path name;     /* whose ending tells the format: the path, but a.csv once a.csv.gz is unpacked */
    cv_request request;
    int fd;
    int64_t size;
    cv_stamp stamp;
    cv_stamp sources; /* of the other files that its array is read from, once that is open */
    bool is_decoded;  /* the file at `path` is compressed or slow to read, and `fd` is its decoded copy */
    bool is_folder;
    unsigned char magic[CV_MAGIC_BYTES]; /* its first bytes, and then zeros */
} cv_input;

/* Close the input even if this fails. */
bool cv_input_open(cv_input *input, const char *path, const cv_request *request, cv_error *err);
void cv_input_close(cv_input *input);

/* Takes over `fd`, a decoded copy, in place of the input's own descriptor. */
void cv_input_adopt(cv_input *input, int fd);

/* A second input on the same file, to be swapped for a decoded copy while the first is still needed. Close it too. */
cv_input cv_input_duplicate(const cv_input *input);

/* Both look among the first CV_MAGIC_BYTES. */
bool cv_input_starts_with(const cv_input *input, const char *signature);
bool cv_input_has_at(const cv_input *input, size_t offset, const char *signature);

/* Whether the name ends so, whatever the case. */
bool cv_input_ends_with(const cv_input *input, const char *ending);

bool cv_input_is_tar(const cv_input *input);

/* A part of the file as UTF-8, for the caller to free. One of over `limit` bytes is refused. */
char *cv_input_text(const cv_input *input, int64_t offset, int64_t size, int64_t limit, cv_error *err);

/* Refuses the input if it has changed since it was opened. */
bool cv_input_check(const cv_input *input, cv_error *err);

/* Starts a watch, which has a descriptor of its own and so outlives the input. Stop it even if this fails. */
bool cv_input_watch(const cv_input *input, cv_watch *watch, cv_error *err);

/* A path for libraries that open files themselves. It leads to the decoded copy, if there is one. */
cv_path cv_input_path(const cv_input *input);

/* The input's path, less its last `cut` bytes, with `end` added. */
cv_path cv_input_sibling(const cv_input *input, size_t cut, const char *end);

/* Puts the input's name in front of an error that is about a file beside it. */
void cv_input_add_context(const cv_input *input, cv_error *err);

/* Refuses the request's key, or the lack of one, and lists the `keys` that there are. It is false. */
bool cv_input_refuse_key(const cv_input *input, const cv_names *keys, cv_error *err);

/* Refuses with the file's path in front. It is false. */
#define cv_input_refuse(input, err, ...) \
    (cv_refuse(err, __VA_ARGS__), cv_error_prefix(err, "%s", (input)->path), cv_false())

#endif
