/* What the name of an array or a column suggests. Each of these takes NULL for a name. */
#ifndef CV_DATA_GUESS_NAMES_H
#define CV_DATA_GUESS_NAMES_H

#include "base/text.h"
#include "data/split/spec.h"

bool cv_sounds_like_x(const char *key);
bool cv_sounds_like_y(const char *key);
bool cv_sounds_like_a_mask(const char *key);
bool cv_sounds_like_a_label(const char *key); /* the surest of the names for y */
bool cv_sound_like_x_and_y(const char *x, const char *y);
bool cv_sounds_like_a_person(const char *key);
bool cv_sounds_like_a_group(const char *key);
bool cv_sounds_like_kspace(const char *key);
bool cv_sounds_like_time(const char *key);

/* Such as a time or a row's number, which is neither a signal nor a target. */
bool cv_sounds_like_an_index(const char *key);

/* Those for training come first, and a NULL ends them. */
typedef struct {
    const char *word;
    cv_split_id split;
} cv_split_word;

extern const cv_split_word cv_split_words[];

typedef struct {
    const char *start; /* NULL if there is none */
    int length;
} cv_word;

/* The last such word of a name or a path. */
cv_word cv_find_training_word(const char *text);

/* A word of small letters, with capitals as `model` has them: test, Test or TEST. */
cv_short_text cv_in_case_of(cv_word model, const char *word);

/* CV_TRAIN, unless it has a word such as the `test` of x_test. */
cv_split_id cv_split_in_name(const char *key);

/* The name in lower case, without its word for a split. So x_train, X_test and x have the same. */
cv_short_text cv_name_without_split(const char *key);

/* Of a name such as I, x_re or Q2: which part of a complex number it is, and the rest, which both parts have alike. */
typedef struct {
    enum { CV_NO_PART, CV_REAL_PART, CV_IMAGINARY_PART } part;
    cv_short_text rest;
} cv_part_name;

/* An `i` is the real part beside a `q`, and the imaginary one beside an `r`. So each convention is asked by itself. */
enum { CV_PART_CONVENTIONS = 5 };
cv_part_name cv_part_in_name(const char *key, int convention);

#endif
