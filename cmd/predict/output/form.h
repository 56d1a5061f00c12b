/* The form of one output: what its path asks for, and how the samples' outputs become its items. */
#ifndef CV_PREDICT_OUTPUT_FORM_H
#define CV_PREDICT_OUTPUT_FORM_H

#include "formats/writers/registry.h"
#include "ir/type.h"
#include "predict/output/destination.h"
#include "predict/output/join.h"
#include "predict/output/scoring.h"

typedef struct {
    enum { CV_AS_ARRAY, CV_AS_RAW_STREAM, CV_AS_TABLE, CV_AS_CLASS_MAP } kind;
    const cv_written_format *format; /* of an array */
    cv_array_plan plan;
    cv_scoring scoring;

    bool has_join; /* otherwise each sample's output is an item */
    cv_join_layout join;
} cv_form;

/* Refuses a path whose ending `predict` does not write. */
bool cv_form_check_ending(const char *path, cv_error *err);

/* For outputs of this type. It refuses those that do not suit the destination. */
bool cv_form_choose(cv_form *form, const cv_destination *destination, cv_portion portion, const cv_type *type,
                    cv_error *err);

#endif
