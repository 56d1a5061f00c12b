/* Argument tables as Markdown that also reads well on a terminal. */
#ifndef CV_YAML_PRINT_H
#define CV_YAML_PRINT_H

#include "yaml/registry.h"
#include "yaml/table.h"

#include <stdio.h>

void cv_args_print(const cv_arg *table, FILE *out);
void cv_kind_print(const cv_kind *kind, FILE *out);

/* Wraps `text` to the width of a page. Later lines are indented by `indent`. */
void cv_paragraph_print(const char *text, int indent, FILE *out);

#endif
