/* Argument tables as text for people. */
#include "yaml/print.h"

#include <string.h>

enum { PAGE_WIDTH = 100, LIST_INDENT = 2, LONGEST_ENTRY = 1024 };

/* Markdown would take a line that began with a lone sign for a list, or for the line under a heading. */
static bool may_start_line(const char *word, int length)
{
    return length > 1 || !strchr("+-=", *word);
}

void cv_paragraph_print(const char *text, int indent, FILE *out)
{
    int column = 0;
    while (*text) {
        int length = (int)strcspn(text, " ");
        bool overflows = column > indent && column + 1 + length > PAGE_WIDTH;
        if (overflows && may_start_line(text, length)) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        } else if (column > 0) {
            fputc(' ', out);
            column++;
        }

        fprintf(out, "%.*s", length, text);
        column += length;
        text += length;
        text += strspn(text, " ");
    }
    fputc('\n', out);
}

/* "a b c" as "a, b, c". */
static void print_with_commas(const char *words, FILE *out)
{
    for (const char *c = words; *c; c++) {
        if (*c == ' ')
            fputc(',', out);
        fputc(*c, out);
    }
}

static void print_type(const cv_arg *arg, FILE *out)
{
    static const char *const types[] = {
        [CV_ARG_BOOL] = "true or false", [CV_ARG_INT] = "a whole number", [CV_ARG_REAL] = "a number",
        [CV_ARG_TEXT] = "text",          [CV_ARG_PATH] = "a path",        [CV_ARG_WORD] = "",
        [CV_ARG_SECTION] = "a mapping",  [CV_ARG_LIST] = "a list",        [CV_ARG_MAP] = "a mapping",
        [CV_ARG_ANY] = "see below",
    };
    static const char *const ranges[] = {
        [CV_ANY_NUMBER] = "",
        [CV_POSITIVE] = " above 0",
        [CV_NOT_NEGATIVE] = " from 0",
        [CV_ZERO_TO_ONE] = " from 0 to 1",
        [CV_ZERO_TO_BELOW_ONE] = " from 0 to below 1",
    };

    fprintf(out, "%s%s", types[arg->type], ranges[arg->range]);
    if (arg->type == CV_ARG_WORD) {
        fputs(arg->many ? "one or a list of: " : "one of: ", out);
    } else {
        fputs(arg->many ? ", or a list" : "", out);
        fputs(arg->words ? ", or one of: " : "", out);
    }
    if (arg->words)
        print_with_commas(arg->words, out);

    if (arg->required)
        fputs("; required", out);
    if (arg->fallback)
        fprintf(out, "; default %s", arg->fallback);
}

/* The entry is put together in memory, so that it can be wrapped as a whole. */
static void print_arg(const cv_arg *arg, FILE *out)
{
    char text[LONGEST_ENTRY] = "";
    FILE *entry = fmemopen(text, sizeof text - 1, "w");
    if (!entry)
        return;

    fprintf(entry, "- `%s` (", arg->name);
    print_type(arg, entry);
    fprintf(entry, "): %s", arg->help ? arg->help : "");
    if (arg->alias)
        fprintf(entry, " Also spelt `%s`.", arg->alias);
    fclose(entry);

    cv_paragraph_print(text, LIST_INDENT, out);
}

void cv_args_print(const cv_arg *table, FILE *out)
{
    for (const cv_arg *arg = table; arg && arg->name; arg++)
        print_arg(arg, out);
}

void cv_kind_print(const cv_kind *kind, FILE *out)
{
    fprintf(out, "### %s\n\n", kind->name);
    cv_paragraph_print(kind->help, 0, out);

    if (kind->aliases) {
        fputs("Also spelt: ", out);
        print_with_commas(kind->aliases, out);
        fputs(".\n", out);
    }
    if (kind->args) {
        fputc('\n', out);
        cv_args_print(kind->args, out);
    }
}
