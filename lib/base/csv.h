/* Writing text into CSV, for a spreadsheet to open. */
#ifndef CV_BASE_CSV_H
#define CV_BASE_CSV_H

#include <stdio.h>

/* One cell that holds both texts. The prefix is the program's own, and may be "". A cell that a spreadsheet would run
 * as a formula gets a ' in front. */
void cv_csv_print_text(FILE *out, const char *prefix, const char *text);

#endif
