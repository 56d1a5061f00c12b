/* The limits that Linux's control groups put on this process: its own group's and each parent's, in either version.
 *
 * /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says where each is mounted:
 *
 *   4:cpu,cpuacct:/docker/1f3    (version 1)    ... /docker/1f3 /sys/fs/cgroup/cpu ... - cgroup cgroup rw,cpu,cpuacct
 *   0::/slurm/job_7/step_0       (version 2)    ... / /sys/fs/cgroup ... - cgroup2 cgroup2 rw
 *
 * A mount may show only part of its hierarchy, as the first does, so the group's folder is relative to that part. */
#include "base/base.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

/* Returns the limit that the group in this folder has, or 0 for none. */
typedef int64_t limit_reader(const char *folder);

typedef struct {
    char path[PATH_MAX];
    size_t mount_length; /* the start of the path that is the mount point */
} group_folder;

static char *read_text(const char *folder, const char *name)
{
    enum { LONGEST = 64 << 20 };
    cv_error ignored;
    char *path = cv_format(&ignored, "%s/%s", folder, name);
    char *text = path ? cv_file_read(path, LONGEST, NULL, &ignored) : NULL;
    free(path);
    return text;
}

/* Number `index` of a file; 0 if it is missing, or is "max" or -1, which mean no limit. */
static int64_t read_number(const char *folder, const char *name, int index)
{
    char *text = read_text(folder, name), *rest = text;
    int64_t number = 0;
    for (int i = 0; text && i <= index; i++)
        number = strtoll(rest, &rest, 10);
    free(text);
    return cv_max(number, 0);
}

static int64_t read_cores(const char *folder)
{
    int64_t quota = read_number(folder, "cpu.max", 0), period = read_number(folder, "cpu.max", 1);
    if (!quota) {
        quota = read_number(folder, "cpu.cfs_quota_us", 0);
        period = read_number(folder, "cpu.cfs_period_us", 0);
    }
    return quota && period ? cv_ceil_div(quota, period) : 0;
}

static int64_t read_bytes(const char *folder)
{
    int64_t bytes = read_number(folder, "memory.max", 0);
    return bytes ? bytes : read_number(folder, "memory.limit_in_bytes", 0);
}

/* Whether a list with commas has this word. */
static bool lists(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

/* Cuts up `groups`, and returns the group that has the controller. One that no version 1 hierarchy has is in the
 * single hierarchy of version 2. */
static const char *find_group(char *groups, const char *controller, bool *is_version_1)
{
    const char *unified = NULL;
    for (char *line; (line = strsep(&groups, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line)
            continue;

        *is_version_1 = lists(controllers, controller);
        if (*is_version_1)
            return line;
        if (!*controllers)
            unified = line;
    }
    return unified;
}

/* What follows `top` in the path of a group; NULL if the group is not within it. */
static const char *path_below(const char *group, const char *top)
{
    size_t length = cv_equal(top, "/") ? 0 : strlen(top);
    bool is_within = strncmp(group, top, length) == 0 && (group[length] == '/' || !group[length]);
    return is_within && !strstr(group, "/..") ? group + length : NULL;
}

static bool find_folder(const char *root, const char *controller, group_folder *folder)
{
    char *groups = read_text(root, "proc/self/cgroup"), *mounts = read_text(root, "proc/self/mountinfo");
    bool is_version_1 = false, is_found = false;
    const char *group = find_group(groups, controller, &is_version_1);

    for (char *rest = mounts, *line; group && !is_found && (line = strsep(&rest, "\n"));) {
        char top[1024], point[1024], type[16], options[256];
        const char *dash = strstr(line, " - ");
        if (!dash || sscanf(line, "%*s %*s %*s %1023s %1023s", top, point) != 2 ||
            sscanf(dash, " - %15s %*s %255s", type, options) != 2)
            continue;

        bool has_controller =
            is_version_1 ? cv_equal(type, "cgroup") && lists(options, controller) : cv_equal(type, "cgroup2");
        const char *below = path_below(group, top);
        if (!has_controller || !below)
            continue;

        folder->mount_length = strlen(root) + strlen(point);
        is_found = snprintf(folder->path, sizeof folder->path, "%s%s%s", root, point, below) < PATH_MAX;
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
        struct stat status;
        int64_t amount = read_limit(folder.path);
        if (amount && (!tightest.amount || amount <= tightest.amount) && stat(folder.path, &status) == 0)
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
