/* One pass over the chosen columns of a sheet, which finds what they hold and refuses what could be misread. */
#ifndef CV_FORMATS_DELIMITED_SURVEY_H
#define CV_FORMATS_DELIMITED_SURVEY_H

#include "formats/delimited/choice.h"

typedef struct {
    int64_t rows;
    bool is_text; /* if not, each chosen cell is a number */
    bool is_complex;
    bool could_be_one_column; /* each row is like 0,5 */
} cv_sheet_survey;

bool cv_sheet_survey_take(cv_sheet_survey *survey, cv_sheet *sheet, const cv_choice *choice, cv_error *err);

/* Such as 1,234.5 or 1'234.5, which is neither read as a number nor taken for the name of a class. */
bool cv_sheet_check_ungrouped(const cv_sheet *sheet, const cv_row *row, const char *cell, cv_error *err);

#endif
