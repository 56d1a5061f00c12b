/* Counts the kinds of cell in a column. */
#include "formats/delimited/counts.h"

#include "formats/delimited/cell.h"

#include <stdio.h>
#include <string.h>

static void add_word(cv_cell_counts *counts, const char *word)
{
    if (counts->words == 0)
        snprintf(counts->first_word, sizeof counts->first_word, "%s", word);
    else if (strncmp(counts->first_word, word, sizeof counts->first_word - 1) != 0)
        counts->has_different_words = true;
    counts->words++;
}

void cv_cell_counts_add(cv_cell_counts *counts, const char *cell)
{
    if (cv_cell_is_imaginary_unit(cell))
        return;

    cv_cell_number number;
    if (!cv_cell_parse_number(cell, &number)) {
        if (cv_cell_is_word(cell))
            add_word(counts, cell);
        return;
    }

    counts->numbers++;
    if (cv_cell_is_integer(cell))
        counts->integers++;
    if (cv_cell_is_complex(&number))
        counts->has_complex = true;
}

/* Some sets of classes have numbers among their names, such as the digits 0 to F. It takes two of three signs to tell
 * those from measurements with stray words among them. */
bool cv_cell_counts_are_numbers(const cv_cell_counts *counts)
{
    bool numbers_are_whole = counts->integers == counts->numbers;
    bool words_are_most = counts->words > counts->numbers;
    bool words_are_varied_and_common = counts->has_different_words && 3 * counts->words >= counts->numbers;

    int signs_of_classes = numbers_are_whole + words_are_most + words_are_varied_and_common;
    return counts->numbers > 0 && signs_of_classes < 2;
}
