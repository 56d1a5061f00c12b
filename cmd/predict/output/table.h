/* Outputs as CSV, with a row for each item. These are its columns, in order:
 *
 *   sample, file      if the items are samples; the file only if there are several
 *   class, p_NAME     for scores; for other outputs, a column for each number
 *   label             of a split's samples: the class, or a column for each number
 *   group             if the split has groups
 *   row, column       in a scene, of a pixel or of a tile's top left corner
 */
#ifndef CV_PREDICT_OUTPUT_TABLE_H
#define CV_PREDICT_OUTPUT_TABLE_H

#include "ir/type.h"
#include "predict/output/scoring.h"

typedef struct {
    const cv_experiment *e;
    cv_array_plan plan;
    cv_scoring scoring;

    /* If the items are samples, and not the instants or pixels that those were joined into: */
    const cv_split *split;
    int64_t first_sample;
    bool is_of_one_file;
    const cv_type *label; /* NULL if there are none */
} cv_csv_contents;

/* It borrows all that the contents point to, and writes the header at once. */
cv_writer *cv_csv_writer_open(const cv_output *file, const cv_csv_contents *contents, cv_error *err);

/* Those of the items that are added next. */
void cv_csv_writer_give_labels(cv_writer *self, const float *labels);

#endif
