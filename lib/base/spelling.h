/* Finds what a mistyped word was meant to be: offer each valid word, then add the hint to an error. */
#ifndef CV_BASE_SPELLING_H
#define CV_BASE_SPELLING_H

#include "base/error.h"

/* Start from zeros, with `word` set. */
typedef struct {
    const char *word;
    const char *best;  /* the nearest candidate so far, if any is near enough */
    int distance;      /* of `best` from `word` */
    int offered;       /* how many candidates there have been */
    char choices[512]; /* all of them, with commas */
} cv_spelling;

void cv_spelling_offer(cv_spelling *spelling, const char *candidate);

/* Appends "; did you mean ...?" to the message or, if no candidate was near, the list of them. */
void cv_spelling_explain(const cv_spelling *spelling, cv_error *err);

#endif
