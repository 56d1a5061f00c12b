/* Each line votes for the delimiters that make most of it into numbers:
 *
 *     1,5;2,5         semicolon, which gives 1,5 and 2,5, where a comma gives only 1 and 5
 *     1,weak; redo    comma
 *     a,b;c           both
 *
 * A vote counts for more if its line has a number, and the further down it is, since titles can hold anything. */
#include "formats/delimited/delimiter.h"

#include "formats/delimited/cell.h"

#include <ctype.h>
#include <string.h>

enum { CANDIDATES = sizeof CV_DELIMITERS - 1, WEIGHT_OF_NUMBERS = 4 };

/* How well a delimiter suits a line. Each character of a number adds 1 to the last of these. */
enum { DOES_NOT_SPLIT, SPLITS_BADLY, SPLITS };

/* Texts have spaces in them, and 1 234,5 is one number, so spaces delimit only numbers that have no commas. */
static bool are_spaced_numbers(const cv_row *row)
{
    for (int column = 0; column < row->count; column++) {
        const char *cell = row->cells[column];
        bool is_value = cv_cell_is_number(cell) || cv_cell_is_missing(cell);
        if (!is_value || strchr(cell, ','))
            return false;
    }
    return cv_row_count_numbers(row) > 0;
}

/* Also one that is not read, such as 1.234,5, which must not be cut in two at its comma. */
static bool looks_like_number(const char *cell)
{
    size_t length = strlen(cell);
    if (length == 0)
        return false;

    bool has_only_numerals = strspn(cell, "0123456789+-.,'") == length;
    return (has_only_numerals && isdigit((unsigned char)cell[length - 1])) || cv_cell_is_number(cell);
}

static int64_t score_split(const cv_splitter *splitter)
{
    const cv_row *row = &splitter->row;
    if (splitter->is_in_quotes)
        return splitter->written_cells > 0 && splitter->delimiter != ' ' ? SPLITS_BADLY : DOES_NOT_SPLIT;
    if (splitter->written_cells < 2)
        return DOES_NOT_SPLIT;
    if (splitter->delimiter == ' ' && !are_spaced_numbers(row))
        return DOES_NOT_SPLIT;
    if (splitter->has_stray_quote)
        return SPLITS_BADLY;

    int64_t score = SPLITS;
    for (int column = 0; column < row->count; column++)
        if (looks_like_number(row->cells[column]))
            score += (int64_t)strlen(row->cells[column]);
    return score;
}

bool cv_delimiter_vote(cv_delimiter_votes *votes, const char *line, cv_splitter *splitter, cv_error *err)
{
    int64_t scores[CANDIDATES] = {DOES_NOT_SPLIT};
    int64_t best = DOES_NOT_SPLIT;
    for (int i = 0; i < CANDIDATES; i++) {
        if (!strchr(line, CV_DELIMITERS[i]))
            continue;
        if (!cv_splitter_start(splitter, line, CV_DELIMITERS[i], err))
            return false;
        scores[i] = score_split(splitter);
        best = cv_max(best, scores[i]);
    }

    votes->lines++;
    bool has_number = best > SPLITS || cv_cell_is_number(line);
    int64_t weight = has_number ? WEIGHT_OF_NUMBERS * votes->lines : votes->lines;
    if (best == DOES_NOT_SPLIT) {
        votes->for_one_column += weight;
        return true;
    }

    for (int i = 0; i < CANDIDATES; i++)
        if (scores[i] == best)
            votes->for_delimiter[i] += weight;
    return true;
}

/* A comma may be a decimal one, so it loses a tie with a semicolon or a tab. */
char cv_delimiter_winner(const cv_delimiter_votes *votes)
{
    char winner = ',';
    int64_t most = votes->for_one_column;
    for (int i = 0; i < CANDIDATES; i++) {
        if (votes->for_delimiter[i] > most) {
            winner = CV_DELIMITERS[i];
            most = votes->for_delimiter[i];
        }
    }
    return winner;
}
