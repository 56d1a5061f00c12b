/* What a loss or a metric is measured on. Each operand is an expression in the spec. */
#ifndef CV_OBJECTIVE_OPERANDS_H
#define CV_OBJECTIVE_OPERANDS_H

#include "model/model.h"

typedef struct {
    cv_value output;
    cv_value target; /* NULL if the spec names none, and the data has no y */
    cv_value extra;  /* of the kind's `extra_key`; NULL if that is left out */

    /* For a loss that has tensors of its own. */
    cv_store *store;
    const char *tensor_prefix;
} cv_operands;

/* The same, as the spec has them: text or a number, or NULL for the default. */
typedef struct {
    const cv_yaml *output, *target, *extra;
} cv_written_operands;

/* clang-format off */
#define CV_NAME_ARG {"name", CV_ARG_TEXT, .help = "Of its column in the log; its type, if left out."}
#define CV_OPERAND_ARGS \
    {"output", CV_ARG_ANY, .help = "An expression for what is judged; the model's output, if left out."}, \
    {"target", CV_ARG_ANY, .help = "An expression for what it is compared with; y, if left out. One number fills the output's shape."}, \
    CV_NAME_ARG
/* clang-format on */

/* Replaces the output and the target of `operands` by those that are written. `owner`, such as "loss kl", sets their
 * draws apart from all others. A target of one number is repeated for each element of the output, or if it
 * `takes_labels`, for each label. False after a refusal, which is left in the graph. */
bool cv_operands_record(cv_operands *operands, const cv_written_operands *written, bool takes_labels, cv_model *model,
                        cv_graph *g, const char *owner);

#endif
