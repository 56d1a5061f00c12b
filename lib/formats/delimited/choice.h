/* The columns of a sheet that a request asks for. */
#ifndef CV_FORMATS_DELIMITED_CHOICE_H
#define CV_FORMATS_DELIMITED_CHOICE_H

#include "formats/columns/selection.h"
#include "formats/delimited/sheet.h"

enum { CV_FROM_FOLDER = -1 };

typedef struct {
    int column;  /* or CV_FROM_FOLDER */
    float value; /* of the folder, if it is one of several keys */
} cv_chosen_column;

typedef struct {
    cv_selection selection; /* has a width of 1 for a plain key, and of all the columns for none */
    cv_chosen_column *columns;
    bool takes_all;
} cv_choice;

/* The columns are kept in `arena`. */
bool cv_choice_make(cv_choice *choice, const cv_sheet *sheet, cv_arena *arena, cv_error *err);

/* Whether it is one column, with no axis for columns. Only that may be texts. */
static inline bool cv_choice_is_single(const cv_choice *choice)
{
    return choice->selection.count == 1 && !choice->selection.adds_axis;
}

#endif
