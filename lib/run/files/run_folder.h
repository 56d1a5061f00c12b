/* The files of a run. The lead process claims the folder and prepares it (run/setup/prepare.h); rank 0 then writes to
 * it. */
#ifndef CV_RUN_FILES_RUN_FOLDER_H
#define CV_RUN_FILES_RUN_FOLDER_H

#include "base/memory.h"

#include <jansson.h>

/* Paths. */
typedef struct {
    const char *path;
    const char *config;
    const char *log;
    const char *summary;
    const char *test; /* the figures of the test split, which a sweep measures */
    const char *last;
    const char *best;
    const char *lock;
    const char *settled_best;        /* what `best` was, while it holds a provisional epoch */
    const char *hidden_settled_best; /* the same, as the first release named it */
} cv_run_folder;

/* Touches no file, and borrows `path`. */
bool cv_run_folder_name(cv_run_folder *folder, const char *path, cv_arena *arena, cv_error *err);

/* Whether the path is in a run's folder, and names one of the files that a run has or may yet write. */
bool cv_run_folder_claims(const char *path);

typedef struct {
    const char *out;         /* NULL for runs/NAME/N */
    const char *name;        /* the spec's */
    bool resumes;            /* the run that the folder holds, if any */
    const char *resume_from; /* a checkpoint, or NULL */
} cv_run_request;

/* Makes or opens the folder, and locks it for as long as the descriptor `*lock` is open here or in a worker. */
bool cv_run_folder_claim(cv_run_folder *folder, const cv_run_request *request, int *lock, cv_arena *arena,
                         cv_error *err);

/* Into a folder that has been prepared. */
bool cv_run_folder_copy_file(const char *from, const char *to, cv_error *err);

/* Keeps `best` aside, before a provisional epoch takes its place. */
bool cv_run_folder_keep_best(const cv_run_folder *folder, cv_error *err);

/* Makes `best` a copy of this checkpoint, which may be itself. */
bool cv_run_folder_set_best(const cv_run_folder *folder, const char *checkpoint, cv_error *err);

/* Takes over `summary`. NULL counts as a lack of memory. */
bool cv_run_folder_write_summary(const cv_run_folder *folder, json_t *summary, cv_error *err);

/* Notes in the summary that the run has failed or was interrupted. */
void cv_run_folder_mark_stopped(const cv_run_folder *folder, const cv_error *cause);

#endif
