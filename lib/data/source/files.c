/* Two paths are one file if they have one name in one folder, or are the two halves of a pair. Links of different names
 * stay different files, since a store such as git-annex gives equal contents one target. */
#include "data/source/files.h"

#include "base/names.h"
#include "base/os/file.h"
#include "formats/open.h"

#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>

/* Paths reach the ranks in JSON, which holds only UTF-8. */
static bool fits_in_json(const char *text)
{
    json_t *string = json_string(text);
    bool fits = string != NULL;
    json_decref(string);
    return fits;
}

static cv_path identity_of(const char *path)
{
    cv_path pair = cv_file_pair_name(path);
    const char *name = cv_path_name(pair.text);

    cv_path identity;
    snprintf(identity.text, sizeof identity.text, "%.*s.", (int)(name - pair.text), pair.text);
    struct stat folder;
    if (stat(identity.text, &folder) != 0)
        return pair;

    snprintf(identity.text, sizeof identity.text, "%ju %ju %.4096s", (uintmax_t)folder.st_dev, (uintmax_t)folder.st_ino,
             name);
    return identity;
}

static bool add_matches(const char *pattern, cv_names *known, cv_paths *found, cv_arena *arena, cv_error *err)
{
    cv_paths matches;
    if (!cv_glob(pattern, &matches, arena, err))
        return false;

    for (size_t i = 0; i < matches.count; i++) {
        const char *path = matches.paths[i];
        if (!fits_in_json(path))
            return cv_refuse(err, "the path %s is not valid UTF-8", path);

        cv_path identity = identity_of(path);
        int number = cv_names_add(known, identity.text, strlen(identity.text), err);
        if (number < 0)
            return false;
        if ((size_t)number == found->count && !cv_paths_add(found, path, arena, err))
            return false;
    }
    return true;
}

bool cv_source_find_files(const cv_yaml *files, cv_paths *found, cv_arena *arena, cv_error *err)
{
    *found = (cv_paths){0};
    cv_names known = {0};

    bool ok = true;
    for (int i = 0; ok && i < cv_yaml_length(files); i++) {
        const cv_yaml *pattern = cv_yaml_item(files, i);
        ok = add_matches(pattern->path, &known, found, arena, err);
        if (!ok)
            cv_yaml_locate(pattern, err);
    }

    cv_names_free(&known);
    return ok;
}
