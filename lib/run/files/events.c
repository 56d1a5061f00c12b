/* Each logged split has a folder with one event file, whose name holds the time at which it was started. */
#include "run/files/events.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/listing.h"
#include "run/files/event_record.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NAME_END ".cvtrain"
#define STEP_LOSS_TAG "loss_step"

static bool fail_to_write(const char *path, cv_error *err)
{
    return cv_fail(err, "cannot write %s: %s", path, strerror(errno));
}

static const char *folder_of_split(const char *run, int split, cv_arena *arena, cv_error *err)
{
    return cv_arena_format(arena, err, "%s/tensorboard/%s", run, split == CV_TRAIN ? "train" : "valid");
}

static bool is_our_file(const char *name)
{
    return cv_starts_with(name, CV_EVENTS_NAME_START) && cv_ends_with(name, NAME_END);
}

/* Empty if there is none. */
static cv_short_text oldest_file_in(const char *folder)
{
    cv_short_text oldest = {""};
    cv_listing listing;
    if (!cv_listing_open(&listing, folder))
        return oldest;

    for (const char *name = cv_listing_first(&listing); name; name = cv_listing_next(&listing)) {
        bool is_older = !*oldest.text || strcmp(name, oldest.text) < 0;
        if (is_our_file(name) && is_older)
            snprintf(oldest.text, sizeof oldest.text, "%.100s", name);
    }
    cv_listing_close(&listing);
    return oldest;
}

/* If a kill has left two files, the older is the whole one. */
static const char *find_file(const char *run, int split, cv_arena *arena, cv_error *err)
{
    const char *folder = folder_of_split(run, split, arena, err);
    if (!folder)
        return NULL;
    return cv_arena_format(arena, err, "%s/%s", folder, oldest_file_in(folder).text);
}

static void remove_other_files(const char *folder, const char *kept_name)
{
    cv_listing listing;
    if (!cv_listing_open(&listing, folder))
        return;

    for (const char *name = cv_listing_first(&listing); name; name = cv_listing_next(&listing))
        if (is_our_file(name) && !cv_equal(name, kept_name))
            unlinkat(listing.fd, name, 0);
    cv_listing_close(&listing);
}

static void copy_history(const char *path, const cv_events_history *history, FILE *to)
{
    FILE *from = fopen(path, "rbe");
    if (!from)
        return;

    cv_event_record record;
    while (cv_event_read(from, &record)) {
        bool is_version = record.step == 0;
        int64_t last = cv_event_has_tag(&record, STEP_LOSS_TAG) ? history->last_step : history->last_epoch_step;
        if (!is_version && record.step <= last)
            fwrite(record.bytes, record.size, 1, to);
    }
    fclose(from);
}

/* `earlier` is the file that holds the history, or NULL. */
static bool write_file(const char *path, const char *earlier, const cv_events_history *history, cv_error *err)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return fail_to_write(path, err);

    cv_event_write_version(file);
    if (earlier)
        copy_history(earlier, history, file);

    bool has_failed = ferror(file);
    if (fclose(file) != 0 || has_failed)
        return fail_to_write(path, err);
    return true;
}

/* The file gets a new name, so that a TensorBoard that is watching reads it from the start. */
static bool start_split(const char *run, int split, const cv_events_history *history, cv_arena *arena, cv_error *err)
{
    const char *earlier = NULL;
    if (history->folder) {
        earlier = find_file(history->folder, split, arena, err);
        if (!earlier)
            return false;
    }

    const char *folder = folder_of_split(run, split, arena, err);
    if (!folder)
        return false;
    if (!cv_folder_make(folder, err))
        return false;

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *path = cv_arena_format(arena, err, "%s/" CV_EVENTS_NAME_START "%lld.%09ld" NAME_END, folder,
                                       (long long)now.tv_sec, now.tv_nsec);
    if (!path)
        return false;
    if (!write_file(path, earlier, history, err))
        return false;

    remove_other_files(folder, cv_path_name(path));
    return true;
}

bool cv_events_start(const char *folder, const cv_config *config, const cv_events_history *history, cv_error *err)
{
    cv_arena arena = {0};
    bool ok = true;
    for (int split = 0; ok && split < cv_logged_splits(config->validates); split++)
        ok = start_split(folder, split, history, &arena, err);
    cv_arena_free(&arena);
    return ok;
}

bool cv_events_open(cv_events *events, const char *folder, const cv_config *config, cv_error *err)
{
    for (int split = 0; split < cv_logged_splits(config->validates); split++) {
        events->paths[split] = find_file(folder, split, &events->arena, err);
        if (!events->paths[split])
            return false;

        events->files[split] = fopen(events->paths[split], "abe");
        if (!events->files[split])
            return fail_to_write(events->paths[split], err);
    }
    return true;
}

void cv_events_close(cv_events *events)
{
    for (int split = 0; split < CV_LOGGED_SPLITS; split++)
        if (events->files[split])
            fclose(events->files[split]);
    cv_arena_free(&events->arena);
}

bool cv_events_flush(cv_events *events, cv_error *err)
{
    events->flushed_at = cv_seconds();
    for (int split = 0; split < CV_LOGGED_SPLITS; split++)
        if (events->files[split] && fflush(events->files[split]) != 0)
            return fail_to_write(events->paths[split], err);
    return true;
}

bool cv_events_add_step(cv_events *events, int64_t step, double loss, double rate, cv_error *err)
{
    if (!events->files[CV_TRAIN] || !isfinite(loss))
        return true;

    cv_event_scalar scalars[] = {{STEP_LOSS_TAG, loss}, {"lr_step", rate}};
    cv_event_write_scalars(events->files[CV_TRAIN], step, scalars, CV_COUNT(scalars));

    const double seconds_between_flushes = 1;
    if (cv_seconds() - events->flushed_at < seconds_between_flushes)
        return true;
    return cv_events_flush(events, err);
}

void cv_events_add_epoch(cv_events *events, const cv_config *config, const cv_log_row *row)
{
    for (int split = 0; split < cv_logged_splits(row->is_validated); split++) {
        cv_event_scalar scalars[CV_MAX_RESULTS + 1];
        int count = 0;
        for (int i = 0; i < config->column_count; i++)
            scalars[count++] = (cv_event_scalar){config->columns[i].name, row->measured[split].values[i]};
        scalars[count++] = (cv_event_scalar){"lr", row->rate};

        cv_event_write_scalars(events->files[split], row->step, scalars, count);
    }

    for (int i = 0; i < config->norm_column_count; i++) {
        const cv_norm_column *column = &config->norm_columns[i];
        cv_event_scalar norm = {column->name, row->gradient_norms[column->phase]};
        cv_event_write_scalars(events->files[CV_TRAIN], row->step, &norm, 1);
    }
}
