/* Choosing and locking a run's folder, and writing its smaller files. */
#include "run/files/run_folder.h"

#include "base/log.h"
#include "base/os/file.h"
#include "base/os/listing.h"
#include "base/os/lock.h"
#include "base/os/output.h"
#include "base/shape.h"
#include "formats/paths.h"
#include "run/epochs/names.h"
#include "run/files/config_file.h"
#include "run/files/events.h"
#include "run/files/json_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name;
    size_t member; /* of cv_run_folder */
} run_files[] = {
    {"config.yaml", offsetof(cv_run_folder, config)},
    {"metrics.csv", offsetof(cv_run_folder, log)},
    {"summary.json", offsetof(cv_run_folder, summary)},
    {"test.json", offsetof(cv_run_folder, test)},
    {"last.safetensors", offsetof(cv_run_folder, last)},
    {"best.safetensors", offsetof(cv_run_folder, best)},
    {"run.lock", offsetof(cv_run_folder, lock)},
    {"settled-best.safetensors", offsetof(cv_run_folder, settled_best)},
    {".settled-best.safetensors", offsetof(cv_run_folder, hidden_settled_best)},
};

bool cv_run_folder_name(cv_run_folder *folder, const char *path, cv_arena *arena, cv_error *err)
{
    *folder = (cv_run_folder){.path = path};
    for (int i = 0; i < CV_COUNT(run_files); i++) {
        const char **member = (const char **)((char *)folder + run_files[i].member);
        *member = cv_arena_format(arena, err, "%s/%s", path, run_files[i].name);
        if (!*member)
            return false;
    }
    return true;
}

/* `way` leads from the folder of `path` to the one in question. */
static bool is_run_folder(const char *path, const char *way)
{
    cv_path folder = cv_path_in(cv_path_parent(path).text, way);
    if (cv_file_exists(cv_path_in(folder.text, "run.lock").text))
        return true;
    return cv_config_file_is_ours(cv_path_in(folder.text, "config.yaml").text);
}

bool cv_run_folder_claims(const char *path)
{
    const char *name = cv_path_name(path);
    for (int i = 0; i < CV_COUNT(run_files); i++)
        if (cv_equal(name, run_files[i].name))
            return is_run_folder(path, ".");
    if (cv_epoch_of_name(name) > 0)
        return is_run_folder(path, ".");
    return cv_starts_with(name, CV_EVENTS_NAME_START) && is_run_folder(path, "../..");
}

static bool is_run_number(const char *name)
{
    enum { MOST_DIGITS = 9 };
    size_t length = strlen(name);
    return length <= MOST_DIGITS && strspn(name, "0123456789") == length;
}

/* 0 if there is none. */
static int64_t last_number_in(const char *path)
{
    cv_listing listing;
    if (!cv_listing_open(&listing, path))
        return 0;

    int64_t last = 0;
    for (const char *name = cv_listing_first(&listing); name; name = cv_listing_next(&listing))
        if (is_run_number(name))
            last = cv_max(last, strtol(name, NULL, 10));

    cv_listing_close(&listing);
    return last;
}

/* runs/NAME, where NAME is made one visible part of a path. */
static const char *folder_of_runs(const char *name, cv_arena *arena, cv_error *err)
{
    char *path = cv_arena_format(arena, err, "runs/%.200s", name);
    if (!path)
        return NULL;

    char *part = path + strlen("runs/");
    if (*part == '.')
        *part = '_';
    for (char *c = part; *c; c++)
        if (*c == '/' || iscntrl((unsigned char)*c))
            *c = '_';
    return path;
}

/* runs/NAME/N: the latest if resuming, otherwise the next. Making the folder is what takes a number, so two runs that
 * start together get different ones. */
static const char *make_numbered_folder(const cv_run_request *request, cv_arena *arena, cv_error *err)
{
    const char *parent = folder_of_runs(request->name, arena, err);
    if (!parent)
        return NULL;
    if (!cv_folder_make(parent, err))
        return NULL;

    int64_t last = last_number_in(parent);
    for (int64_t number = request->resumes ? cv_max(last, 1) : last + 1;; number++) {
        const char *path = cv_arena_format(arena, err, "%s/%" PRId64, parent, number);
        if (!path)
            return NULL;

        if (mkdir(path, 0777) == 0)
            return path;
        if (errno != EEXIST) {
            cv_fail(err, "cannot make the folder %s: %s", path, strerror(errno));
            return NULL;
        }
        if (request->resumes)
            return path;
    }
}

static bool lock_folder(const cv_run_folder *folder, int *lock, cv_error *err)
{
    *lock = -1;
    if (access(folder->path, W_OK) == 0)
        *lock = cv_lock_open(folder->lock);
    if (*lock < 0)
        return cv_refuse(err, "cannot write to the folder %s: %s", folder->path, strerror(errno));

    /* The workers of a run that was just killed hold the lock for a moment longer. */
    const double grace_seconds = 1;
    cv_lock_result result = cv_lock_take(*lock, grace_seconds);
    if (result == CV_LOCK_BUSY)
        return cv_refuse(err, "%s is in use by another run", folder->path);

    if (result == CV_LOCK_UNSUPPORTED)
        cv_log("warning: %s cannot be locked (%s), so nothing keeps a second run out of the folder", folder->lock,
               strerror(errno));
    return true;
}

static bool holds_a_checkpoint(const cv_run_folder *folder)
{
    if (cv_file_exists(folder->last) || cv_file_exists(folder->best))
        return true;
    return cv_config_file_is_ours(folder->config) && cv_epoch_files_exist(folder->path);
}

static bool check_contents(const cv_run_folder *folder, const cv_run_request *request, cv_error *err)
{
    bool has_checkpoint = holds_a_checkpoint(folder);
    if (has_checkpoint && request->resumes)
        return true;
    if (has_checkpoint) {
        const char *hint = request->resume_from ? "" : "add --resume to go on with it, or ";
        return cv_refuse(err, "%s already holds a run; %schoose another --out", folder->path, hint);
    }

    /* A run that ended before its first checkpoint has nothing to lose, so its folder can be used again. */
    const char *const files[] = {folder->config, folder->log, folder->summary};
    for (int i = 0; i < CV_COUNT(files); i++)
        if (cv_file_exists(files[i]) && !cv_config_file_is_ours(folder->config))
            return cv_refuse(err, "a run would overwrite %s, which cvtrain did not write; choose another --out",
                             files[i]);
    return true;
}

bool cv_run_folder_claim(cv_run_folder *folder, const cv_run_request *request, int *lock, cv_arena *arena,
                         cv_error *err)
{
    const char *path = request->out;
    if (!path)
        path = make_numbered_folder(request, arena, err);
    if (!path || !cv_folder_make(path, err)) {
        err->status = CV_BAD_INPUT;
        return false;
    }
    if (!cv_run_folder_name(folder, path, arena, err))
        return false;

    /* The first look keeps the lock file out of a folder that is refused; only the second is safe from another run. */
    if (!check_contents(folder, request, err))
        return false;
    if (!lock_folder(folder, lock, err))
        return false;
    return check_contents(folder, request, err);
}

bool cv_run_folder_copy_file(const char *from, const char *to, cv_error *err)
{
    size_t size = 0;
    char *bytes = cv_file_read(from, CV_MAX_ELEMENTS, &size, err);
    if (!bytes)
        return false;

    bool ok = cv_file_put(to, &(cv_bytes){bytes, size}, 1, err);
    free(bytes);
    return ok;
}

bool cv_run_folder_keep_best(const cv_run_folder *folder, cv_error *err)
{
    if (!cv_file_exists(folder->best))
        return true;
    return cv_run_folder_copy_file(folder->best, folder->settled_best, err);
}

bool cv_run_folder_set_best(const cv_run_folder *folder, const char *checkpoint, cv_error *err)
{
    if (cv_equal(checkpoint, folder->best))
        return true;
    return cv_run_folder_copy_file(checkpoint, folder->best, err);
}

bool cv_run_folder_write_summary(const cv_run_folder *folder, json_t *summary, cv_error *err)
{
    return cv_json_file_put(folder->summary, summary, err);
}

void cv_run_folder_mark_stopped(const cv_run_folder *folder, const cv_error *cause)
{
    /* The rest of the summary still describes the last checkpoint. */
    json_t *summary = json_load_file(folder->summary, 0, NULL);
    if (!json_is_object(summary)) {
        json_decref(summary);
        summary = json_pack("{s:s, s:i, s:i, s:{}, s:[]}", "status", "", "epochs", 0, "steps", 0, "metrics", "workers");
    }

    const char *status = cause->status > CV_SIGNALLED ? "interrupted" : "failed";
    json_object_set_new(summary, "status", json_string(status));
    json_object_set_new(summary, "error", json_string(cause->message));

    /* If the disk is full this fails too, and the first error is the one to report. */
    cv_error ignored;
    cv_run_folder_write_summary(folder, summary, &ignored);
}
