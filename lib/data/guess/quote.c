#include "data/guess/quote.h"

#include "base/text.h"
#include "formats/input.h"
#include "yaml/write.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

/* Whether YAML is sure to read it as this text. */
static bool needs_no_quotes(const char *text)
{
    if (!isalpha((unsigned char)text[0]) && text[0] != '/')
        return false;
    for (const char *c = text; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr("/._-", *c))
            return false;
    }
    return !cv_yaml_is_no_string(text);
}

void cv_print_quoted(const char *text, FILE *out)
{
    if (needs_no_quotes(text)) {
        fputs(text, out);
        return;
    }

    fputc('"', out);
    for (const char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ')
            fprintf(out, "\\x%02x", *c);
        else if (*c == '"' || *c == '\\')
            fprintf(out, "\\%c", *c);
        else
            fputc(*c, out);
    }
    fputc('"', out);
}

static void append(cv_path *path, const char *text)
{
    size_t length = strlen(path->text);
    snprintf(path->text + length, sizeof path->text - length, "%s", text);
}

/* Links in the path are not followed, so that the spec keeps the name that the user knows. */
static cv_path relative_path(const char *path, const char *folder)
{
    cv_path whole = {""};
    if (*path != '/' && getcwd(whole.text, sizeof whole.text))
        append(&whole, "/");
    append(&whole, path);

    const char *rest = whole.text + strspn(whole.text, "/");
    folder += strspn(folder, "/");
    size_t length = strcspn(folder, "/");
    while (length > 0 && strncmp(folder, rest, length) == 0 && rest[length] == '/') {
        rest += length + strspn(rest + length, "/");
        folder += length + strspn(folder + length, "/");
        length = strcspn(folder, "/");
    }

    cv_path relative = {""};
    for (; *folder; folder += strspn(folder, "/")) {
        append(&relative, "../");
        folder += strcspn(folder, "/");
    }

    /* A spec would take a ~ in front for the home folder. */
    if (!*relative.text && *rest == '~')
        append(&relative, "./");
    append(&relative, rest);
    return relative;
}

void cv_print_path(const char *path, const char *folder, FILE *out)
{
    if (folder)
        cv_print_quoted(relative_path(path, folder).text, out);
    else
        cv_print_quoted(path, out);
}

void cv_print_whole_numbers(const float *numbers, int64_t count, FILE *out)
{
    fputc('[', out);
    for (int64_t k = 0; k < count; k++)
        fprintf(out, "%s%.0f", k > 0 ? ", " : "", numbers[k]);
    fputc(']', out);
}
