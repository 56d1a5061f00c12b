/* Taking apart the texts that the program prints and writes. What these return is scratch memory. */
#ifndef CV_SUPPORT_TEXT_H
#define CV_SUPPORT_TEXT_H

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    int count;
    const char **items;
} text_list;

/* The pieces between separators, including empty ones. An empty text has one piece. */
text_list split_text(const char *text, char separator);
/* Without their line breaks. An empty text has no lines. */
text_list split_lines(const char *text);

bool has_prefix(const char *text, const char *prefix);
int count_occurrences(const char *text, const char *part);
/* With one space for each run of them, so that a table's row can be looked for whatever its columns' widths. */
const char *single_spaced(const char *text);
/* The number at the start of a text. */
double number_of(const char *text);

/* A value of a JSON text, by a path such as "workers.0.pid". A string comes without its quotes. */
const char *field(const char *json, const char *path);
double number_field(const char *json, const char *path);
/* How many entries the object or array at a path has. */
int field_size(const char *json, const char *path);

#endif
