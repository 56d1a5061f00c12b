/* The definition of a format. Each has a file in formats/readers, and a row in formats/registry.c. */
#ifndef CV_FORMATS_FORMAT_H
#define CV_FORMATS_FORMAT_H

#include "base/names.h"
#include "formats/array.h"
#include "formats/input.h"

/* What tells a format. A file is offered to the formats in this order: bare numbers can start with anything, so their
 * name must count for more than a few bytes that could be chance. */
typedef enum {
    CV_TOLD_BY_SIGNATURE,
    CV_TOLD_BY_NAME,
    CV_TOLD_BY_WEAK_SIGNATURE,
    CV_TOLD_BY_VAGUE_NAME, /* such as .txt */
} cv_evidence;

enum { CV_MAX_ENDINGS = 4 };

typedef struct {
    const char *name;
    const char *listed_as;               /* where a message lists the formats that can be read; NULL leaves it out */
    const char *endings[CV_MAX_ENDINGS]; /* that promise this format, so that no other is written under them */
    const char *module;                  /* if `list` and `open` are there, in a CV_MODULE_FORMAT, and not here */

    cv_evidence evidence;
    bool (*recognises)(const cv_input *input); /* if NULL, the endings alone tell the format */

    /* Adds the keys of a file's arrays. NULL if a file holds one array, with no name. */
    bool (*list)(const cv_input *input, cv_names *keys, cv_error *err);

    /* Opens the array that the input's request names. The input is closed afterwards, so the array must not use its
     * descriptor. */
    cv_array *(*open)(const cv_input *input, cv_error *err);

    /* For a format with a header in one file and numbers in another. If `path` is such a header, and its numbers are
     * there, gives their path. It must be quick to turn down other paths. May be NULL. */
    bool (*find_numbers)(const char *path, cv_path *numbers);

    bool is_folder;
    bool is_table;            /* `open` itself sees to `columns`, `real`, `imag` and key=value folders */
    bool is_never_streamed;   /* so slow to read that even reads in order are from a decoded copy */
    bool is_slow_to_open;     /* so a decoded copy is looked for first, if the reads will be out of order */
    bool opens_without_key;   /* though it has a list */
    bool refuses_wrong_keys;  /* itself, since it takes more keys than it lists */
    bool takes_raw_options;   /* dtype, shape and offset */
    bool takes_header_option; /* header and skip */
    bool has_attributes;      /* which `open` gives in place of an array, if the request names one */
} cv_format_def;

/* What a module exports. Its number goes up when the structs that it shares with the program change. */
#define CV_MODULE_FORMAT __attribute__((visibility("default"))) const cv_format_def cv_module_format_v3
#define CV_MODULE_FORMAT_SYMBOL "cv_module_format_v3"

#endif
