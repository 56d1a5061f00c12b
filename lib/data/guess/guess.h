/* Guessing how to train on some files, for a user who has no spec for them yet. These are the rules of thumb behind
 * `cvtrain init` and `cvtrain inspect`. A wrong answer costs little, since the user sees it and can mend it.
 *
 *   location   which files a folder stands for
 *   summary    what the first of them holds
 *   names      what the names of its arrays suggest
 *   combine    which of them are one
 *   roles      which are x, y and the group
 *   guess      how x is cut into samples
 *   suggest    all that as YAML */
#ifndef CV_DATA_GUESS_GUESS_H
#define CV_DATA_GUESS_GUESS_H

#include "data/guess/location.h"
#include "data/guess/roles.h"

typedef struct {
    const cv_yaml *source; /* the options that the user gave, which x keeps */
    cv_location data, targets;
    cv_summaries list;
    cv_roles roles; /* its x is NULL if nothing could be that */

    bool targets_are_like_x; /* in their format, and so in how they are read */
    bool are_files_stacked;  /* each is a sample, and the shapes in the list have a first axis that counts them */
    bool has_time;           /* as a column or an array */

    /* What is added to the user's options. */
    bool labels_are_folders;
    bool is_one_sample_a_file;
    bool is_scene;
    int64_t window; /* or 0 */
    cv_shape size;  /* of no axes, if the samples have one shape */

    cv_arena arena;
} cv_guess;

/* `source` is resolved, and has one path in `files`. `targets` is another resolved path, or NULL. The first file's
 * arrays are listed on `listing`, unless that is NULL. Free the guess's arena even if this fails. */
bool cv_guess_make(cv_guess *guess, const cv_yaml *source, const cv_yaml *targets, FILE *listing, cv_error *err);

static inline bool cv_guess_has_y(const cv_guess *guess)
{
    return guess->roles.y || guess->labels_are_folders || guess->roles.x->has_annotations;
}

#endif
