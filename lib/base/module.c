#include "base/base.h"

#include <dlfcn.h>

static char *module_path(const char *name, cv_error *err)
{
    char *program = realpath("/proc/self/exe", NULL), *path = NULL;
    int folder = program ? (int)(cv_path_name(program) - program) : 0;
    for (int is_beside = 0; is_beside < 2 && !(path && cv_file_exists(path)); is_beside++) {
        free(path);
        path = cv_format(err, "%.*s%s/cvtrain-%s.so", folder, program ? program : "",
                         is_beside ? "modules" : "../lib/cvtrain", name);
    }
    free(program);
    return path;
}

bool cv_module_exists(const char *name)
{
    char *path = module_path(name, &(cv_error){0});
    bool exists = path && cv_file_exists(path);
    free(path);
    return exists;
}

const void *cv_module_symbol(const char *name, const char *symbol, cv_error *err)
{
    char *path = module_path(name, err);
    /* Global, because Open MPI's own plug-ins look for its symbols there. */
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    const void *found = module ? dlsym(module, symbol) : NULL;
    if (path && !found)
        cv_refuse(err, "this needs the %s module, which `tools/build --with %s` adds (%s)", name, name, dlerror());
    free(path);
    return found;
}
