#include "train/run_folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const char config_heading[] =
    "# The resolved spec of this run. `cvtrain fit` on this file trains the same weights.\n";

bool cv_run_folder_name(cv_run_folder *folder, const char *path, cv_arena *arena, cv_error *err)
{
    *folder = (cv_run_folder){
        .path = path,
        .config = cv_arena_format(arena, err, "%s/config.yaml", path),
        .log = cv_arena_format(arena, err, "%s/metrics.csv", path),
        .summary = cv_arena_format(arena, err, "%s/summary.json", path),
        .last = cv_arena_format(arena, err, "%s/last.safetensors", path),
        .best = cv_arena_format(arena, err, "%s/best.safetensors", path),
        .lock = cv_arena_format(arena, err, "%s/run.lock", path),
        .settled_best = cv_arena_format(arena, err, "%s/settled-best.safetensors", path),
        .hidden_settled_best = cv_arena_format(arena, err, "%s/.settled-best.safetensors", path),
    };
    return folder->config && folder->log && folder->summary && folder->last && folder->best && folder->lock &&
           folder->settled_best && folder->hidden_settled_best;
}

static int64_t last_number_in(const char *path)
{
    int64_t last = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!entry->d_name[strspn(entry->d_name, "0123456789")] && strlen(entry->d_name) < 10)
            last = cv_max(last, strtol(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
    return last;
}

/* runs/NAME/N: the latest if resuming, otherwise the next. */
static const char *numbered_folder(cv_experiment *e, bool resumes, cv_error *err)
{
    char *parent = cv_arena_format(&e->arena, err, "runs/%.200s", e->config->name);
    if (!parent)
        return NULL;
    for (char *name = parent + strlen("runs/"), *c = name; *c; c++)
        if (*c == '/' || iscntrl((unsigned char)*c) || (*c == '.' && c == name))
            *c = '_';
    if (!cv_folder_make(parent, err))
        return NULL;
    for (int64_t number = last_number_in(parent) + (resumes ? 0 : 1);; number++) {
        const char *path = cv_arena_format(&e->arena, err, "%s/%" PRId64, parent, cv_max(number, 1));
        if (!path || mkdir(path, 0777) == 0 || (errno == EEXIST && resumes))
            return path;
        if (errno == EEXIST)
            continue;
        cv_fail(err, "cannot make the folder %s: %s", path, strerror(errno));
        return NULL;
    }
}

static bool lock_folder(const cv_run_folder *folder, int *lock, cv_error *err)
{
    const double grace_seconds = 1; /* the workers of a run that was just killed hold it for a moment longer */
    *lock = access(folder->path, W_OK) == 0 ? cv_lock_open(folder->lock) : -1;
    if (*lock < 0)
        return cv_refuse(err, "cannot write to the folder %s: %s", folder->path, strerror(errno));

    cv_lock_result result = cv_lock_take(*lock, grace_seconds);
    if (result == CV_LOCK_UNSUPPORTED)
        cv_log("warning: %s cannot be locked (%s), so nothing keeps a second run out of the folder", folder->lock,
               strerror(errno));
    return result != CV_LOCK_BUSY || cv_refuse(err, "%s is in use by another run", folder->path);
}

bool cv_config_is_marked(const char *path, const char *mark)
{
    cv_error ignored;
    char *text = cv_file_read(path, 2 * (size_t)CV_YAML_MAX_BYTES, NULL, &ignored);
    bool is_marked = text && strncmp(text, config_heading, strlen(config_heading)) == 0 && strstr(text, mark);
    free(text);
    return is_marked;
}

/* A run that ended before its first checkpoint has nothing to lose, so its folder can be used again. */
static bool check_contents(const cv_run_folder *folder, const cv_fit_options *options, cv_error *err)
{
    if (cv_file_exists(folder->last) || cv_file_exists(folder->best))
        return options->resume || cv_refuse(err, "%s already holds a run; %schoose another --out", folder->path,
                                            options->resume_from ? "" : "add --resume to go on with it, or ");
    const char *const files[] = {folder->config, folder->log, folder->summary};
    for (int i = 0; i < CV_COUNT(files); i++)
        if (cv_file_exists(files[i]) && !cv_config_is_marked(folder->config, ""))
            return cv_refuse(err, "a run would overwrite %s, which cvtrain did not write; choose another --out",
                             files[i]);
    return true;
}

bool cv_run_folder_claim(cv_run_folder *folder, cv_experiment *e, const cv_fit_options *options, int *lock,
                         cv_error *err)
{
    const char *path = options->out ? options->out : numbered_folder(e, options->resume, err);
    if (!path || !cv_folder_make(path, err)) {
        err->status = CV_BAD_INPUT;
        return false;
    }
    if (!cv_run_folder_name(folder, path, &e->arena, err))
        return false;

    /* The first look keeps the lock file out of a folder that is refused; only the second is safe from another run. */
    if (!check_contents(folder, options, err))
        return false;
    if (!lock_folder(folder, lock, err))
        return false;
    return check_contents(folder, options, err);
}

static void remove_unfinished_files(const cv_run_folder *folder)
{
    const char *const files[] = {folder->config,
                                 folder->log,
                                 folder->summary,
                                 folder->last,
                                 folder->best,
                                 folder->settled_best,
                                 folder->hidden_settled_best};
    for (int i = 0; i < CV_COUNT(files); i++) {
        cv_file_remove_unfinished(files[i]);

        /* The first release's temporary names had no unique part. */
        char *released = cv_format(&(cv_error){0}, "%s.tmp", files[i]);
        if (released)
            unlink(released);
        free(released);
    }
}

static bool copy_file(const char *from, const char *to, cv_error *err)
{
    size_t size = 0;
    char *bytes = cv_file_read(from, CV_MAX_ELEMENTS, &size, err);
    bool ok = bytes && cv_file_replace(to, &(cv_bytes){bytes, size}, 1, err);
    free(bytes);
    return ok;
}

bool cv_run_folder_keep_best(const cv_run_folder *folder, cv_error *err)
{
    return !cv_file_exists(folder->best) || copy_file(folder->best, folder->settled_best, err);
}

static bool ends_epoch(const char *path, int64_t epoch)
{
    cv_error ignored;
    cv_counters at = {0};
    cv_safetensors *file = cv_checkpoint_read(path, &ignored);
    bool matches = file && cv_checkpoint_counters(file, &at, &ignored) && at.epoch == epoch && at.batch == 0;
    cv_safetensors_free(file);
    return matches;
}

static bool restore_best(const cv_run_folder *folder, const cv_run_folder *origin, const char *resumed,
                         int64_t best_epoch, cv_error *err)
{
    const char *const candidates[] = {origin->best, origin->settled_best, origin->hidden_settled_best, resumed};
    for (int i = 0; best_epoch && i < CV_COUNT(candidates); i++) {
        if (!ends_epoch(candidates[i], best_epoch))
            continue;
        if (strcmp(candidates[i], folder->best) != 0 && !copy_file(candidates[i], folder->best, err))
            return false;
        break;
    }
    if (best_epoch && !cv_file_exists(folder->best))
        cv_log("note: the best epoch so far, %" PRId64
               ", has no checkpoint beside %s, so there is a best.safetensors only if a later one beats it",
               best_epoch, resumed);
    unlink(folder->settled_best);
    unlink(folder->hidden_settled_best);
    return true;
}

/* The line of config.yaml that ties it to its checkpoints. */
static const char *make_mark(cv_experiment *e, const char *data, cv_hash spec, cv_error *err)
{
    return cv_arena_format(&e->arena, err, "# Fingerprints: data %s, spec %s\n", data, cv_hash_text(spec).text);
}

static bool carry_over(const cv_run_folder *folder, cv_experiment *e, const cv_safetensors *resumed, cv_hash spec,
                       cv_error *err)
{
    const char *data = cv_safetensors_metadata(resumed, "data_fingerprint");
    const char *mark = make_mark(e, data ? data : "", spec, err);
    if (!mark)
        return false;

    cv_run_folder beside;
    cv_counters at = {0};
    const char *path =
        cv_arena_format(&e->arena, err, "%.*s.", (int)(cv_path_name(resumed->path) - resumed->path), resumed->path);
    if (!path || !cv_run_folder_name(&beside, path, &e->arena, err) || !cv_checkpoint_counters(resumed, &at, err))
        return false;

    bool is_another_runs = !cv_config_is_marked(beside.config, mark);
    if (is_another_runs)
        beside = (cv_run_folder){.path = "", .log = "", .best = "", .settled_best = "", .hidden_settled_best = ""};

    const cv_run_folder *origin = strcmp(resumed->path, folder->last) == 0 ? folder : &beside;
    return cv_log_file_start(folder->log, e, origin->log, at.epoch, err) &&
           cv_events_start(folder, e, *origin->path ? origin->path : NULL, at.step, err) &&
           restore_best(folder, origin, resumed->path, at.best_epoch, err);
}

bool cv_run_folder_prepare(const cv_run_folder *folder, cv_experiment *e, const cv_safetensors *resumed, cv_error *err)
{
    remove_unfinished_files(folder);

    cv_hash spec;
    cv_yaml *essence = cv_experiment_essence(e, err);
    if (!essence || !cv_experiment_hash(essence, &spec, err))
        return false;
    const char *mark = make_mark(e, cv_hash_text(cv_experiment_fingerprint(e)).text, spec, err);
    char *text = mark ? cv_yaml_write(e->settled_spec, CV_PATHS_ABSOLUTE, err) : NULL;
    bool ok =
        text &&
        cv_file_replace(
            folder->config,
            (cv_bytes[]){{config_heading, strlen(config_heading)}, {mark, strlen(mark)}, {text, strlen(text)}}, 3, err);
    free(text);
    if (!ok)
        return false;

    if (resumed)
        return carry_over(folder, e, resumed, spec, err);
    return cv_log_file_start(folder->log, e, NULL, 0, err) && cv_events_start(folder, e, NULL, 0, err);
}

bool cv_run_folder_write_summary(const cv_run_folder *folder, json_t *summary, cv_error *err)
{
    char *text = summary ? json_dumps(summary, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) : NULL;
    bool ok = text ? cv_file_replace(folder->summary, (cv_bytes[]){{text, strlen(text)}, {"\n", 1}}, 2, err)
                   : cv_fail(err, "out of memory");
    free(text);
    json_decref(summary);
    return ok;
}

/* The rest of the summary still describes the last checkpoint. If the disk is full this fails too, and the first
 * error is the one to report. */
void cv_run_folder_mark_stopped(const cv_run_folder *folder, const cv_error *cause)
{
    cv_error ignored;
    json_t *summary = json_load_file(folder->summary, 0, NULL);
    if (!json_is_object(summary)) {
        json_decref(summary);
        summary = json_pack("{sssisis{}s[]}", "status", "", "epochs", 0, "steps", 0, "metrics", "workers");
    }
    json_object_set_new(summary, "status", json_string(cause->status > CV_SIGNALLED ? "interrupted" : "failed"));
    json_object_set_new(summary, "error", json_string(cause->message));
    cv_run_folder_write_summary(folder, summary, &ignored);
}
