/* Argument tables as text for people. */
#include "yaml/yaml.h"

enum { PAGE_WIDTH = 100 };

void cv_paragraph_print(const char *text, int indent, FILE *out)
{
    for (int column = 0; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        /* A line that began with a sign would be taken for a list. */
        if (column > indent && column + 1 + length > PAGE_WIDTH && (length > 1 || !strchr("+-=", *text)))
            column = fprintf(out, "\n%*s", indent, "") - 1;
        else if (column)
            column += fprintf(out, " ");
        column += fprintf(out, "%.*s", length, text);
        text += length;
    }
    fputc('\n', out);
}

static void describe_type(const cv_arg *arg, FILE *out)
{
    static const char *const types[] = {
        [CV_ARG_BOOL] = "true or false", [CV_ARG_INT] = "a whole number", [CV_ARG_REAL] = "a number",
        [CV_ARG_TEXT] = "text",          [CV_ARG_PATH] = "a path",        [CV_ARG_WORD] = "",
        [CV_ARG_SECTION] = "a mapping",  [CV_ARG_LIST] = "a list",        [CV_ARG_MAP] = "a mapping",
        [CV_ARG_ANY] = "see below",
    };
    static const char *const ranges[] = {"", " above 0", " from 0", " from 0 to 1", " from 0 to below 1"};
    fprintf(out, "%s%s%s", types[arg->type], ranges[arg->range], arg->many ? ", or a list" : "");
    if (arg->words)
        fputs(arg->type == CV_ARG_WORD ? "one of: " : ", or one of: ", out);
    for (const char *c = arg->words; c && *c; c++)
        fprintf(out, *c == ' ' ? ",%c" : "%c", *c);
    if (arg->required)
        fputs("; required", out);
    if (arg->fallback)
        fprintf(out, "; default %s", arg->fallback);
}

void cv_args_print(const cv_arg *table, FILE *out)
{
    for (const cv_arg *arg = table; arg && arg->name; arg++) {
        char text[1024] = "";
        FILE *line = fmemopen(text, sizeof text - 1, "w");
        if (!line)
            return;
        fprintf(line, "- `%s` (", arg->name);
        describe_type(arg, line);
        fprintf(line, "): %s", arg->help ? arg->help : "");
        fclose(line);
        cv_paragraph_print(text, 2, out);
    }
}

void cv_kind_print(const cv_kind *kind, FILE *out)
{
    fprintf(out, "### %s\n\n", kind->name);
    cv_paragraph_print(kind->help, 0, out);
    if (kind->aliases) {
        fputs("Also spelt: ", out);
        for (const char *c = kind->aliases; *c; c++)
            fprintf(out, *c == ' ' ? ",%c" : "%c", *c);
        fputs(".\n", out);
    }
    if (kind->args)
        fputc('\n', out);
    cv_args_print(kind->args, out);
}
