/* What every module needs: errors, memory, text, files, shapes, hashing, time and threads. */
#ifndef CV_BASE_H
#define CV_BASE_H

#include <inttypes.h>
#include <stdarg.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef __cplusplus /* CUDA kernels include this header too */
#include <stdatomic.h>
#endif

#define CV_VERSION "0.1.0"
#define CV_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CV_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define CV_PI 3.14159265358979323846

static inline int64_t cv_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}
static inline int64_t cv_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
static inline int64_t cv_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}
static inline int64_t cv_round_up(int64_t a, int64_t multiple)
{
    return cv_ceil_div(a, multiple) * multiple;
}
static inline bool cv_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* Errors. The status is the one that the command exits with. */

enum { CV_OK = 0, CV_FAILED = 1, CV_BAD_INPUT = 2, CV_SIGNALLED = 128 };
typedef struct {
    int status;
    char message[2048];
} cv_error;

void cv_error_set(cv_error *err, int status, const char *format, ...) CV_PRINTF(3);
void cv_error_set_v(cv_error *err, int status, const char *format, va_list args);
/* Puts "context: " in front of the message. */
void cv_error_prefix(cv_error *err, const char *format, ...) CV_PRINTF(2);
void cv_error_append(cv_error *err, const char *format, ...) CV_PRINTF(2);
static inline bool cv_false(void)
{
    return false;
}
/* Both are false, for `return cv_refuse(...)`. A refusal blames the input; a failure, the run or the machine. */
#define cv_refuse(err, ...) (cv_error_set(err, CV_BAD_INPUT, __VA_ARGS__), cv_false())
#define cv_fail(err, ...) (cv_error_set(err, CV_FAILED, __VA_ARGS__), cv_false())

/* Notes go to standard error, one line each, unless muted. */
void cv_log_mute(bool muted);
bool cv_log_is_muted(void);
void cv_log(const char *format, ...) CV_PRINTF(1);
/* The columns that a status line may fill; 0 if standard error is no terminal. */
int cv_log_columns(void);
/* Draws over the terminal's current line, and with "" clears it. It needs no escape codes. */
void cv_log_status(const char *text);

/* Memory. All of it starts as zeros. */

void *cv_alloc(size_t count, size_t size, cv_error *err);
typedef struct {
    struct cv_arena_block *blocks;
} cv_arena;
void *cv_arena_alloc(cv_arena *arena, size_t count, size_t size, cv_error *err);
char *cv_arena_format(cv_arena *arena, cv_error *err, const char *format, ...) CV_PRINTF(3);
/* Returns `items`, or a copy of it, with room for one more than its `count`. Start from NULL and 0. */
void *cv_arena_grow(cv_arena *arena, void *items, size_t count, size_t size, cv_error *err);
void cv_arena_free(cv_arena *arena);

/* Text. */

char *cv_format(cv_error *err, const char *format, ...) CV_PRINTF(2);
/* A short string returned by value, for use as `cv_bytes_text(n).text` within one expression. */
typedef struct {
    char text[192];
} cv_short_text;
cv_short_text cv_bytes_text(double bytes);
cv_short_text cv_seconds_text(double seconds);
/* The shortest digits that read back as `value`, in a form that YAML 1.1 also takes for a float. */
cv_short_text cv_real_text(double value);
/* Orders runs of digits by value: "a2" before "a10". */
int cv_natural_compare(const char *a, const char *b);
/* Whether `text` ends so, whatever the case. */
bool cv_ends_with(const char *text, const char *end);
/* `ends` finishes with NULL. */
bool cv_ends_with_any(const char *text, const char *const *ends);
/* UTF-8 from UTF-8 or UTF-16, with or without a byte-order mark, or else from Windows-1252. The caller frees it. */
char *cv_text_decode(const char *bytes, size_t size, cv_error *err);

/* Texts, each kept once and numbered in order of arrival. */
typedef struct {
    const char **items;
    int count, *slots;
    size_t slot_count;
    cv_arena arena;
} cv_names;

/* The number of these `length` bytes, or -1 on failure. */
int cv_names_add(cv_names *names, const char *text, size_t length, cv_error *err);
void cv_names_free(cv_names *names);

/* Finds what a mistyped word was meant to be: offer each valid word, then add the hint to an error. */
typedef struct {
    const char *word, *best;
    int distance, offered;
    char choices[512];
} cv_spelling;
void cv_spelling_offer(cv_spelling *spelling, const char *candidate);
void cv_spelling_explain(const cv_spelling *spelling, cv_error *err);

/* Files. Returned strings are the caller's to free. */

char *cv_file_read(const char *path, size_t limit, size_t *size, cv_error *err);
bool cv_file_exists(const char *path);
bool cv_file_is_same(const char *a, const char *b);
bool cv_fd_read_at(int fd, void *data, size_t size, int64_t offset);
bool cv_fd_write(int fd, const void *data, size_t size);
typedef struct {
    const void *data;
    size_t size;
} cv_bytes;
/* A file that is written under a temporary name, PATH.RANDOM.tmp, and gets its own only when it is whole. */
typedef struct {
    const char *path;
    char *temporary;
    int fd;
} cv_output;

bool cv_output_open(cv_output *out, const char *path, cv_error *err);
bool cv_output_write(cv_output *out, const void *data, size_t size, cv_error *err);
/* Syncs and renames it if it `is_whole`, and otherwise removes it. Takes one of zeros, too. */
bool cv_output_close(cv_output *out, bool is_whole, cv_error *err);
/* Writes the pieces under a temporary name, syncs and renames, so `path` is always the old file or the new. */
bool cv_file_replace(const char *path, const cv_bytes *pieces, int count, cv_error *err);
/* Removes the temporary files that killed writers of `path` have left, as opening it for output does. */
void cv_file_remove_unfinished(const char *path);
bool cv_folder_make(const char *path, cv_error *err);
/* The absolute folder that holds `path`. */
char *cv_path_folder(const char *path, cv_error *err);
const char *cv_path_name(const char *path);
/* Sixteen hex digits that no other process or host will choose. */
cv_short_text cv_unique_name(void);

/* Opens a lock file, which is made if need be; -1 with errno on failure. Child processes inherit the descriptor, and a
 * lock lasts until they have all closed it. */
int cv_lock_open(const char *path);
typedef enum { CV_LOCK_TAKEN, CV_LOCK_BUSY, CV_LOCK_UNSUPPORTED } cv_lock_result;
/* Waits at most `seconds` for another holder. */
cv_lock_result cv_lock_take(int fd, double seconds);

/* A symbol from the module `name`, a shared library that is loaded on first use. It lies in modules/ beside the
 * program, or once installed, in ../lib/cvtrain. */
const void *cv_module_symbol(const char *name, const char *symbol, cv_error *err);
bool cv_module_exists(const char *name);
/* For the caller to free. */
char *cv_module_path(const char *name, cv_error *err);

/* Shapes. */

enum { CV_MAX_AXES = 16 };
#define CV_MAX_ELEMENTS (INT64_C(1) << 40)
typedef struct {
    int ndim;
    int64_t dim[CV_MAX_AXES];
} cv_shape;
/* Saturates just above CV_MAX_ELEMENTS, so that a limit can be checked without overflow. */
int64_t cv_shape_count(cv_shape shape);
bool cv_shape_equal(cv_shape a, cv_shape b);
cv_shape cv_shape_without(cv_shape shape, int axis);
/* With an axis in front, for which there must be room. */
cv_shape cv_shape_in_rows(int64_t rows, cv_shape row);
/* Without the axes of length 1. */
cv_shape cv_shape_squeezed(cv_shape shape);
cv_short_text cv_shape_text(cv_shape shape);

/* Hashing: XXH3, chained. It detects accidents and is no defence against forgery. */

typedef struct {
    uint64_t low, high;
} cv_hash;
cv_hash cv_hash_add(cv_hash hash, const void *data, size_t size);
cv_hash cv_hash_add_text(cv_hash hash, const char *text);
/* Of all of an open file. False, with errno, if it cannot be read. */
bool cv_hash_file(int fd, cv_hash *hash);
cv_short_text cv_hash_text(cv_hash hash);

/* Time and threads. */

double cv_seconds(void);
/* How many processors this process may use, by its affinity and its cgroup's quota. */
int cv_core_count(void);

typedef struct {
    int64_t amount;
    uint64_t group; /* equal for the processes of a host that share the limit; 0 if it is the whole machine's */
} cv_limit;
/* The bytes that this process may fill: the machine's memory, or its cgroup's limit. */
cv_limit cv_memory_limit(void);
/* The tightest limit of this process's cgroup and its parents; an amount of 0 is none. `root` is the folder that holds
 * proc and sys, so "" for the real ones. */
cv_limit cv_cgroup_cores(const char *root);
cv_limit cv_cgroup_memory(const char *root);

/* The wait of a loop that polls. Gaps in which the process was suspended do not count towards its deadline. */
typedef struct {
    double waited, before;
} cv_patience;
/* Yields at first, and later naps. False once `limit` seconds have been waited. */
bool cv_patience_wait(cv_patience *patience, double limit);

#ifndef __cplusplus
/* A counter to wait on. In shared memory it works between processes. */
typedef struct {
    atomic_uint rings, sleepers;
} cv_eventcount;
void cv_eventcount_notify(cv_eventcount *bell);
/* Waits until `rings` differs from `seen`: busily for `spin` seconds, then asleep for at most `sleep`. */
bool cv_eventcount_wait(cv_eventcount *bell, unsigned seen, double spin, double sleep);
#endif

typedef struct cv_threads cv_threads;
typedef void cv_threads_function(void *context, int item, int thread);
/* The caller counts as thread 0. `spin` is as for cv_eventcount_wait. */
cv_threads *cv_threads_create(int threads, double spin, cv_error *err);
void cv_threads_run(cv_threads *pool, int items, cv_threads_function *task, void *context);
/* With `backwards`, each thread takes the same run of items from its other end. */
void cv_threads_run_either_way(cv_threads *pool, int items, cv_threads_function *task, void *context, bool backwards);
void cv_threads_free(cv_threads *pool);

#endif
