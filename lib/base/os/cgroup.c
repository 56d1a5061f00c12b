/* The limits that Linux's control groups put on this process: its own group's and each parent's, in either version.
 *
 * /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says where each is mounted:
 *
 *   4:cpu,cpuacct:/docker/1f3    (version 1)    ... /docker/1f3 /sys/fs/cgroup/cpu ... - cgroup cgroup rw,cpu,cpuacct
 *   0::/slurm/job_7/step_0       (version 2)    ... / /sys/fs/cgroup ... - cgroup2 cgroup2 rw
 *
 * A mount may show only part of its hierarchy, as the first does, so the group's folder is relative to that part. */
#include "base/os/cgroup.h"

#include "base/os/file.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 64 << 20 };

/* Returns the limit that the group in this folder has, or 0 for none. */
typedef int64_t limit_reader(const char *folder);

/* The process's group in the hierarchy that has a controller, such as "cpu". */
typedef struct {
    const char *controller;
    const char *path; /* within the hierarchy; NULL if there is no such group */
    bool is_version_1;
} control_group;

typedef struct {
    char path[PATH_MAX];
    size_t mount_length; /* the start of the path that is the mount point */
} group_folder;

/* NULL if the file cannot be read. */
static char *read_text(const char *folder, const char *name)
{
    cv_error ignored;
    char *path = cv_format(&ignored, "%s/%s", folder, name);
    if (!path)
        return NULL;

    char *text = cv_file_read(path, LARGEST_FILE, NULL, &ignored);
    free(path);
    return text;
}

/* Number `index` of a file; 0 if it is missing, or is "max" or -1, which mean no limit. */
static int64_t read_number(const char *folder, const char *name, int index)
{
    char *text = read_text(folder, name);
    if (!text)
        return 0;

    char *rest = text;
    int64_t number = 0;
    for (int i = 0; i <= index; i++)
        number = strtoll(rest, &rest, 10);

    free(text);
    return cv_max(number, 0);
}

/* A group may run for `quota` microseconds in each `period`. Version 2's file is tried first. */
static int64_t read_cores(const char *folder)
{
    int64_t quota = read_number(folder, "cpu.max", 0);
    int64_t period = read_number(folder, "cpu.max", 1);
    if (quota == 0) {
        quota = read_number(folder, "cpu.cfs_quota_us", 0);
        period = read_number(folder, "cpu.cfs_period_us", 0);
    }

    if (quota == 0 || period == 0)
        return 0;
    return cv_ceil_div(quota, period);
}

static int64_t read_bytes(const char *folder)
{
    int64_t bytes = read_number(folder, "memory.max", 0);
    if (bytes == 0)
        bytes = read_number(folder, "memory.limit_in_bytes", 0);
    return bytes;
}

/* Whether a list with commas has this word. */
static bool list_has(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *match = strstr(list, word); match; match = strstr(match + length, word)) {
        bool starts_entry = match == list || match[-1] == ',';
        bool ends_entry = match[length] == ',' || match[length] == '\0';
        if (starts_entry && ends_entry)
            return true;
    }
    return false;
}

/* Cuts up `groups`, whose lines are NUMBER:CONTROLLERS:PATH. A controller that no version 1 hierarchy has is in the
 * single hierarchy of version 2. */
static control_group find_group(char *groups, const char *controller)
{
    control_group unified = {.controller = controller};
    while (groups) {
        char *line = strsep(&groups, "\n");
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        const char *path = line;
        if (!path)
            continue;

        if (list_has(controllers, controller))
            return (control_group){.controller = controller, .path = path, .is_version_1 = true};
        if (*controllers == '\0')
            unified.path = path;
    }
    return unified;
}

/* What follows `top` in the path of a group; NULL if the group is not within it. */
static const char *path_below(const char *path, const char *top)
{
    size_t length = cv_equal(top, "/") ? 0 : strlen(top);
    bool is_within = strncmp(path, top, length) == 0 && (path[length] == '/' || path[length] == '\0');
    if (!is_within || strstr(path, "/.."))
        return NULL;
    return path + length;
}

static bool is_hierarchy_of(const control_group *group, const char *file_system, const char *options)
{
    if (group->is_version_1)
        return cv_equal(file_system, "cgroup") && list_has(options, group->controller);
    return cv_equal(file_system, "cgroup2");
}

/* False unless this line of mountinfo is a mount that shows the group. */
static bool find_in_mount(const char *root, const char *line, const control_group *group, group_folder *folder)
{
    char top[1024];
    char mount_point[1024];
    if (sscanf(line, "%*s %*s %*s %1023s %1023s", top, mount_point) != 2)
        return false;

    char file_system[16];
    char options[256];
    const char *dash = strstr(line, " - ");
    if (!dash || sscanf(dash, " - %15s %*s %255s", file_system, options) != 2)
        return false;

    const char *below = path_below(group->path, top);
    if (!below || !is_hierarchy_of(group, file_system, options))
        return false;

    folder->mount_length = strlen(root) + strlen(mount_point);
    int length = snprintf(folder->path, sizeof folder->path, "%s%s%s", root, mount_point, below);
    return length < PATH_MAX;
}

static bool find_folder(const char *root, const char *controller, group_folder *folder)
{
    char *groups = read_text(root, "proc/self/cgroup");
    char *mounts = read_text(root, "proc/self/mountinfo");
    control_group group = find_group(groups, controller);

    bool is_found = false;
    char *rest = mounts;
    while (group.path && rest && !is_found) {
        const char *line = strsep(&rest, "\n");
        is_found = find_in_mount(root, line, &group, folder);
    }

    free(groups);
    free(mounts);
    return is_found;
}

static cv_limit tightest_limit(const char *root, const char *controller, limit_reader *read_limit)
{
    cv_limit tightest = {0};
    group_folder folder;
    if (!find_folder(root, controller, &folder))
        return tightest;

    for (;;) {
        /* Of equal limits the parent's is taken, since more processes share it. */
        int64_t amount = read_limit(folder.path);
        bool is_tightest = amount > 0 && (tightest.amount == 0 || amount <= tightest.amount);
        struct stat status;
        if (is_tightest && stat(folder.path, &status) == 0)
            tightest = (cv_limit){.amount = amount, .group = status.st_ino};

        char *parent_end = strrchr(folder.path + folder.mount_length, '/');
        if (!parent_end)
            return tightest;
        *parent_end = '\0';
    }
}

cv_limit cv_cgroup_cores(const char *root)
{
    return tightest_limit(root, "cpu", read_cores);
}

cv_limit cv_cgroup_memory(const char *root)
{
    return tightest_limit(root, "memory", read_bytes);
}
