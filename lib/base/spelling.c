/* Hints for a mistyped word, by edit distance. */
#include "base/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 48, /* letters; the rest of a word is ignored */
    LETTERS_PER_TYPO = 4,  /* a word may have one typo, and another for each so many letters */
    SHORTEST_PART = 4,     /* a shorter word is not matched as a part of a longer one */
};

/* The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`. A change of case is free.
 * cost[i][j] is the distance between the first i letters of `a` and the first j of `b`. */
static int edit_distance(const char *a, const char *b)
{
    int a_length = (int)strnlen(a, LONGEST_COMPARED);
    int b_length = (int)strnlen(b, LONGEST_COMPARED);

    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        cost[i][0] = i;
    for (int j = 0; j <= b_length; j++)
        cost[0][j] = j;

    for (int i = 1; i <= a_length; i++) {
        for (int j = 1; j <= b_length; j++) {
            bool is_same_letter = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            int by_change = cost[i - 1][j - 1] + (is_same_letter ? 0 : 1);
            int by_deletion = cost[i - 1][j] + 1;
            int by_insertion = cost[i][j - 1] + 1;
            int64_t least = cv_min(by_change, cv_min(by_deletion, by_insertion));

            bool is_swap = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (is_swap)
                least = cv_min(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)least;
        }
    }
    return cost[a_length][b_length];
}

static void list_choice(cv_spelling *spelling, const char *candidate)
{
    size_t used = strlen(spelling->choices);
    const char *separator = spelling->offered > 0 ? ", " : "";
    snprintf(spelling->choices + used, sizeof spelling->choices - used, "%s%s", separator, candidate);
    spelling->offered++;
}

void cv_spelling_offer(cv_spelling *spelling, const char *candidate)
{
    list_choice(spelling, candidate);

    int length = (int)strlen(spelling->word);
    int most_typos = 1 + length / LETTERS_PER_TYPO;
    int distance = edit_distance(spelling->word, candidate);
    bool is_typo = distance <= most_typos && distance < length;
    bool is_part = length >= SHORTEST_PART && strstr(candidate, spelling->word);
    if (!is_typo && !is_part)
        return;

    /* A part of a longer name is a weaker match than any typo: `channels` for `out_channels`. */
    if (distance > most_typos)
        distance = most_typos + 1;

    if (!spelling->best || distance < spelling->distance) {
        spelling->best = candidate;
        spelling->distance = distance;
    }
}

void cv_spelling_explain(const cv_spelling *spelling, cv_error *err)
{
    bool is_cut_short = strlen(spelling->choices) + 1 == sizeof spelling->choices;
    if (spelling->best)
        cv_error_append(err, "; did you mean '%s'?", spelling->best);
    else if (spelling->offered > 0)
        cv_error_append(err, "; the choices are %s%s", spelling->choices, is_cut_short ? "..." : "");
}
