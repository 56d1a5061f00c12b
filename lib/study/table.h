/* A study's table: a row for each setting, best first, with its keys, its runs and each figure's mean and deviation. */
#ifndef CV_STUDY_TABLE_H
#define CV_STUDY_TABLE_H

#include "study/study.h"

#include <stdio.h>

/* The first row is the heading. Start from zeros, and free the arena even if making it fails. */
typedef struct {
    const cv_study *study;
    int rows, columns;
    int key_columns; /* these come first, and hold users' text */
    const char **cells;
    cv_arena arena;
} cv_study_table;

/* The study must have been compared. */
bool cv_study_table_make(cv_study_table *table, const cv_study *study, cv_error *err);

static inline const char *cv_study_table_cell(const cv_study_table *table, int row, int column)
{
    return table->cells[row * table->columns + column];
}

/* A sentence on what the figures are, and what ranks the rows. It lives in the table's arena. */
const char *cv_study_table_caption(cv_study_table *table, cv_error *err);

/* In columns, for a terminal. */
bool cv_study_table_print(FILE *out, const cv_study_table *table, cv_error *err);
void cv_study_table_print_markdown(FILE *out, const cv_study_table *table);
void cv_study_table_print_latex(FILE *out, const cv_study_table *table);
/* With all the digits, and a column each for a mean and a deviation. */
void cv_study_table_print_csv(FILE *out, const cv_study_table *table);

/* A row for each run, in the study's order. The study need not have been compared. */
void cv_study_print_runs_csv(FILE *out, const cv_study *study);

#endif
