/* The cache's root is $CVTRAIN_CACHE, or else the first of these that can be written:
 *
 *   $XDG_CACHE_HOME/cvtrain, $HOME/.cache/cvtrain, $TMPDIR/cvtrain-cache-UID
 *
 * In it, each source has a folder that is named by a hash of its path and its variant. */
#include "formats/cache/location.h"

#include "base/hash.h"
#include "base/os/file.h"
#include "formats/input.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if it is unset or empty. */
static const char *get_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Whether the nearest part of the path that exists is a folder that can be written. */
static bool could_be_made(cv_path path)
{
    while (!cv_file_exists(path.text)) {
        char *slash = strrchr(path.text, '/');
        if (!slash)
            break;
        *slash = '\0';
    }
    const char *nearest = *path.text ? path.text : "/";

    struct stat status;
    if (stat(nearest, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
    return access(nearest, W_OK | X_OK) == 0;
}

static bool find_root_under(const char *variable, const char *relative_path, cv_path *root)
{
    const char *parent = get_variable(variable);
    if (!parent)
        return false;

    snprintf(root->text, sizeof root->text, "%s/%s", parent, relative_path);
    return could_be_made(*root);
}

static bool fail_unwritable(const char *temporary_folder, cv_error *err)
{
    return cv_fail(err, "neither the home folder nor %s can be written: %s", temporary_folder, strerror(errno));
}

/* Anyone can make a folder of this name, so it is used only if it is this user's alone. */
static bool find_temporary_root(cv_path *root, bool will_write, cv_error *err)
{
    const char *parent = get_variable("TMPDIR");
    if (!parent)
        parent = "/tmp";
    snprintf(root->text, sizeof root->text, "%s/cvtrain-cache-%u", parent, (unsigned)geteuid());

    if (will_write && mkdir(root->text, 0700) != 0 && errno != EEXIST)
        return fail_unwritable(parent, err);
    struct stat status;
    if (lstat(root->text, &status) != 0)
        return fail_unwritable(parent, err);

    bool others_can_write = status.st_mode & (S_IWGRP | S_IWOTH);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || others_can_write)
        return cv_fail(err, "%s is not this user's own folder", root->text);
    return true;
}

static bool find_root(cv_path *root, bool will_write, cv_error *err)
{
    /* A place that the user chose for cvtrain is never passed over. */
    const char *chosen = get_variable("CVTRAIN_CACHE");
    if (chosen) {
        snprintf(root->text, sizeof root->text, "%s", chosen);
        return true;
    }

    if (find_root_under("XDG_CACHE_HOME", "cvtrain", root))
        return true;
    if (find_root_under("HOME", ".cache/cvtrain", root))
        return true;
    return find_temporary_root(root, will_write, err);
}

char *cv_cache_location(const char *path, const char *variant, bool will_write, cv_error *err)
{
    cv_path root;
    if (!find_root(&root, will_write, err))
        return NULL;

    char *real_path = realpath(path, NULL);
    cv_hash name = cv_hash_add_text((cv_hash){0}, real_path ? real_path : path);
    name = cv_hash_add_text(name, variant);
    free(real_path);

    return cv_format(err, "%s/%s", root.text, cv_hash_text(name).text);
}
