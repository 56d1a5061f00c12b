/* Which of a network's values a report shows. */
#ifndef CV_REPORT_FINDINGS_SHOWN_H
#define CV_REPORT_FINDINGS_SHOWN_H

#include "engine/network.h"
#include "report/findings/samples.h"

#include <jansson.h>

typedef struct {
    /* NULL where there is none. A classifier has classes and labels in place of the output and the target. The error is
     * never here, since it is worked out afterwards. */
    cv_value values[CV_ROLE_COUNT];

    const char *input_layer;             /* its name, if the input is the output of a layer */
    const cv_written_operands *operands; /* of the loss or metric that the output and the target are taken from */
    bool ignores_gain;                   /* as that loss or metric does */
    bool is_generator;                   /* its output reads no data, and is compared with nothing */
    bool makes_its_input;                /* a classifier that reads no data, as a transmitter and its receiver */

    int64_t classes;
    int64_t ignored_label;
    bool labels_are_y; /* so that the data's names of the classes apply */
} cv_shown;

/* It may record more into the network's graph. */
bool cv_shown_choose(cv_shown *shown, cv_network *network, const cv_objective *objective, cv_error *err);

/* False for one that is ignored, or is of no class. */
bool cv_shown_counts_label(const cv_shown *shown, float label);

/* Tells a section's reader where the values differ from x, the model's output and y. */
void cv_shown_explain(const cv_shown *shown, json_t *section, bool shows_input);

#endif
