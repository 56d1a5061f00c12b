/* Takes endings off paths, and tries others on. */
#include "formats/paths.h"

#include "base/os/file.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

static const char *const compressions[] = {"", ".gz", ".xz", ".bz2", ".zst"};

cv_path cv_path_of(const char *path)
{
    cv_path copy;
    snprintf(copy.text, sizeof copy.text, "%s", path);
    return copy;
}

cv_path cv_path_in(const char *folder, const char *name)
{
    if (name[0] == '/' || !*folder)
        return cv_path_of(name);

    cv_path path;
    snprintf(path.text, sizeof path.text, "%s%s%s", folder, cv_ends_with(folder, "/") ? "" : "/", name);
    return path;
}

cv_path cv_path_parent(const char *path)
{
    cv_path parent;
    snprintf(parent.text, sizeof parent.text, "%.*s", (int)(cv_path_name(path) - path), path);
    return parent;
}

cv_path cv_path_inner(const char *path)
{
    cv_path inner = cv_path_of(path);
    for (int i = 1; i < CV_COUNT(compressions); i++) {
        if (cv_ends_with(inner.text, compressions[i])) {
            inner.text[strlen(inner.text) - strlen(compressions[i])] = '\0';
            break;
        }
    }
    return inner;
}

cv_path cv_path_stem(const char *path)
{
    cv_path stem = cv_path_inner(path);
    const char *ending = strrchr(cv_path_name(stem.text), '.');
    if (ending)
        stem.text[ending - stem.text] = '\0';
    return stem;
}

static bool try_ending(const char *stem, const char *ending, const char *compression, cv_path *path)
{
    int length = snprintf(path->text, sizeof path->text, "%s%s%s", stem, ending, compression);
    if (length >= (int)sizeof path->text)
        return false;
    if (cv_file_is_regular(path->text))
        return true;

    char *letters = path->text + strlen(stem);
    for (size_t i = 0; ending[i]; i++)
        letters[i] = (char)toupper((unsigned char)ending[i]);
    return cv_file_is_regular(path->text);
}

bool cv_path_find(const char *stem, const char *const *endings, cv_path *found)
{
    for (int i = 0; i < CV_COUNT(compressions); i++)
        for (const char *const *ending = endings; *ending; ending++)
            if (try_ending(stem, *ending, compressions[i], found))
                return true;

    snprintf(found->text, sizeof found->text, "%s%s", stem, endings[0]);
    return false;
}
