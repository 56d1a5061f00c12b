/* TensorBoard's event files. A record is its length, a checksum of that, an Event message and a checksum of that. The
 * few fields that are needed are encoded here, always in one order. */
#include "train/run_folder.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

#define FILE_START "events.out.tfevents."
#define FILE_END ".cvtrain"
#define STEP_TAG "loss_step"

/* A field's number and wire type. */
enum { WALL_TIME = 0x09, STEP = 0x10, VERSION = 0x1a, SUMMARY = 0x2a, VALUE = 0x0a, TAG = 0x0a, SIMPLE_VALUE = 0x15 };
enum { HEAD = 12, TAIL = 4, LONGEST_EVENT = 2048, STEP_AT = 9 };

typedef struct {
    unsigned char bytes[LONGEST_EVENT];
    size_t size;
} message;

static uint32_t masked_crc32c(const void *data, size_t size)
{
    uint32_t crc = ~0u;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const unsigned char *)data)[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
    }
    return (~crc >> 15 | ~crc << 17) + 0xa282ead8;
}

static void put_number(message *m, int field, uint64_t number)
{
    m->bytes[m->size++] = (unsigned char)field;
    for (; number >= 128; number >>= 7)
        m->bytes[m->size++] = (unsigned char)(number | 128);
    m->bytes[m->size++] = (unsigned char)number;
}

/* With its length, if the wire type has one. */
static void put_bytes(message *m, int field, const void *data, size_t size)
{
    if ((field & 7) == 2)
        put_number(m, field, size);
    else
        m->bytes[m->size++] = (unsigned char)field;
    memcpy(m->bytes + m->size, data, size);
    m->size += size;
}

static void put_scalar(message *summary, const char *tag, double number)
{
    message value;
    value.size = 0;
    put_bytes(&value, TAG, tag, strlen(tag));
    put_bytes(&value, SIMPLE_VALUE, &(float){(float)number}, sizeof(float));
    if (!isnan(number))
        put_bytes(summary, VALUE, value.bytes, value.size);
}

static void write_event(FILE *file, int64_t step, int field, const void *data, size_t size)
{
    struct timespec now;
    message event;
    event.size = 0;
    clock_gettime(CLOCK_REALTIME, &now);
    put_bytes(&event, WALL_TIME, &(double){(double)now.tv_sec + 1e-9 * (double)now.tv_nsec}, sizeof(double));
    put_number(&event, STEP, step);
    put_bytes(&event, field, data, size);
    uint64_t length = event.size;
    fwrite(&length, sizeof length, 1, file);
    fwrite(&(uint32_t){masked_crc32c(&length, sizeof length)}, TAIL, 1, file);
    fwrite(event.bytes, 1, event.size, file);
    fwrite(&(uint32_t){masked_crc32c(event.bytes, event.size)}, TAIL, 1, file);
}

/* Copies the whole records up to the two steps, but not the version, whose step is 0. */
static void copy_events(const char *path, FILE *to, int64_t last_step, int64_t last_epoch_step)
{
    unsigned char record[HEAD + LONGEST_EVENT + TAIL], *event = record + HEAD;
    FILE *from = fopen(path, "rbe");
    for (uint64_t length; from && fread(record, HEAD, 1, from) == 1;) {
        memcpy(&length, record, sizeof length);
        if (length > LONGEST_EVENT || length < STEP_AT + 2 || fread(event, length + TAIL, 1, from) != 1 ||
            memcmp(event + length, &(uint32_t){masked_crc32c(event, length)}, TAIL) != 0)
            break;
        int64_t step = 0;
        for (int i = 0; i < 9 && (i == 0 || event[STEP_AT + i] >= 128); i++)
            step |= (int64_t)(event[STEP_AT + 1 + i] & 127) << 7 * i;
        if (step > 0 && step <= (memmem(event, length, STEP_TAG, strlen(STEP_TAG)) ? last_step : last_epoch_step))
            fwrite(record, HEAD + length + TAIL, 1, to);
    }
    if (from)
        fclose(from);
}

/* The oldest of our files in a folder, which is the whole one if a kill has left two. With `keep`, removes the others.
 */
static cv_short_text find_file(const char *folder, const char *keep)
{
    cv_short_text oldest = {""};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, FILE_START, strlen(FILE_START)) != 0 || !cv_ends_with(entry->d_name, FILE_END))
            continue;
        if (keep && !cv_equal(entry->d_name, keep))
            unlinkat(dirfd(listing), entry->d_name, 0);
        if (!*oldest.text || strcmp(entry->d_name, oldest.text) < 0)
            snprintf(oldest.text, sizeof oldest.text, "%.100s", entry->d_name);
    }
    if (listing)
        closedir(listing);
    return oldest;
}

static const char *folder_of(const char *run, int split, cv_arena *arena, cv_error *err)
{
    return cv_arena_format(arena, err, "%s/tensorboard/%s", run, split == CV_TRAIN ? "train" : "valid");
}

static bool write_failed(const char *path, cv_error *err)
{
    return cv_fail(err, "cannot write %s: %s", path, strerror(errno));
}

/* The file gets a new name, so that a TensorBoard that is watching reads it from the start. */
bool cv_events_start(const cv_run_folder *folder, cv_experiment *e, const char *origin, int64_t step, cv_error *err)
{
    json_t *row = cv_log_file_last_row(folder->log);
    int64_t epoch_step = json_integer_value(json_object_get(row, "step"));
    json_decref(row);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (int split = CV_TRAIN; split <= (e->config->validates ? CV_VAL : CV_TRAIN); split++) {
        const char *own = folder_of(folder->path, split, &e->arena, err),
                   *other = origin ? folder_of(origin, split, &e->arena, err) : own;
        const char *old =
            own && other ? cv_arena_format(&e->arena, err, "%s/%s", other, find_file(other, NULL).text) : NULL;
        const char *path = old ? cv_arena_format(&e->arena, err, "%s/" FILE_START "%lld.%09ld" FILE_END, own,
                                                 (long long)now.tv_sec, now.tv_nsec)
                               : NULL;
        if (!path || !cv_folder_make(own, err))
            return false;
        FILE *file = fopen(path, "wbe");
        if (!file)
            return write_failed(path, err);
        write_event(file, 0, VERSION, "brain.Event:2", strlen("brain.Event:2"));
        if (origin)
            copy_events(old, file, step, epoch_step);
        if (ferror(file) | fclose(file))
            return write_failed(path, err);
        find_file(own, cv_path_name(path));
    }
    return true;
}

bool cv_events_open(cv_events *events, const cv_run_folder *folder, cv_experiment *e, cv_error *err)
{
    for (int split = CV_TRAIN; split <= (e->config->validates ? CV_VAL : CV_TRAIN); split++) {
        const char *own = folder_of(folder->path, split, &e->arena, err);
        events->paths[split] = own ? cv_arena_format(&e->arena, err, "%s/%s", own, find_file(own, NULL).text) : NULL;
        events->files[split] = events->paths[split] ? fopen(events->paths[split], "abe") : NULL;
        if (!events->files[split])
            return events->paths[split] && write_failed(events->paths[split], err);
    }
    return true;
}

bool cv_events_flush(cv_events *events, cv_error *err)
{
    events->flushed = cv_seconds();
    for (int split = CV_TRAIN; split <= CV_VAL; split++)
        if (events->files[split] && fflush(events->files[split]) != 0)
            return write_failed(events->paths[split], err);
    return true;
}

bool cv_events_add_step(cv_events *events, int64_t step, double loss, double rate, cv_error *err)
{
    message summary;
    summary.size = 0;
    if (!events->files[CV_TRAIN] || !isfinite(loss))
        return true;
    put_scalar(&summary, STEP_TAG, loss);
    put_scalar(&summary, "lr_step", rate);
    write_event(events->files[CV_TRAIN], step, SUMMARY, summary.bytes, summary.size);
    return cv_seconds() - events->flushed < 1 || cv_events_flush(events, err);
}

void cv_events_add_epoch(cv_events *events, const cv_experiment *e, const cv_row *row)
{
    for (int split = CV_TRAIN; split <= (row->is_validated ? CV_VAL : CV_TRAIN); split++) {
        message summary = {0};
        for (int i = 0; i < e->config->logged_count; i++)
            put_scalar(&summary, e->config->logged_names[i], row->figures[split].values[i]);
        put_scalar(&summary, "lr", row->rate);
        write_event(events->files[split], row->step, SUMMARY, summary.bytes, summary.size);
    }
}

void cv_events_close(cv_events *events)
{
    for (int split = CV_TRAIN; split <= CV_VAL; split++)
        if (events->files[split])
            fclose(events->files[split]);
}
