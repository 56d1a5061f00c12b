/* The three forms of `predict`'s output. A table has the columns sample, file (if there are several), class, and p_NAME
 * for each class. */
#include "predict/predictions.h"

#include "base/log.h"
#include "formats/formats.h"
#include "math/elementary.h"
#include "run/setup/splits.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MAPPED_CLASSES = 256 };

static int64_t score_count(const cv_predictions *p)
{
    return cv_shape_count(p->type.shape);
}

/* Such a score s chooses between class 0, by -s, and class 1. */
static bool has_lone_score(const cv_predictions *p)
{
    return p->is_binary && score_count(p) == 1;
}

static int64_t class_count(const cv_predictions *p)
{
    return has_lone_score(p) ? 2 : score_count(p);
}

static const char *class_name(const cv_predictions *p, int64_t k)
{
    return json_string_value(json_array_get(p->class_names, k));
}

/* Whether a loss on the model's own output passes the test. */
static bool has_loss(const cv_config *config, bool (*test)(const cv_loss_def *def))
{
    for (int phase = 0; phase < config->phase_count; phase++) {
        const cv_objective_config *objective = &config->phases[phase].objective;
        for (int i = 0; i < objective->loss_count; i++)
            if (!objective->losses[i].operands.output && test(objective->losses[i].def))
                return true;
    }
    return false;
}

static bool is_on_labels(const cv_loss_def *def)
{
    return def->takes_labels;
}

static bool is_on_choices(const cv_loss_def *def)
{
    return cv_equal(def->kind.name, "bce_with_logits");
}

static bool scores_one_class_per_sample(const cv_predictions *p, const cv_experiment *e)
{
    cv_shape shape = p->type.shape;
    if (e->shown_layer || cv_shape_squeezed(shape).ndim > 1)
        return false;
    if (p->is_binary)
        return true;

    bool classes_are_on_axis_0 = shape.dim[0] == cv_shape_count(shape);
    return has_loss(e->config, is_on_labels) && classes_are_on_axis_0;
}

bool cv_predictions_choose(cv_predictions *p, const char *path, const cv_experiment *e, const cv_type *output,
                           cv_error *err)
{
    *p = (cv_predictions){
        .input = &e->splits[CV_TEST].sources[CV_X],
        .type = *output,
        .is_binary = has_loss(e->config, is_on_choices),
    };
    if (cv_ends_with(path, ".npy"))
        p->form = CV_AS_NPY;
    else if (cv_ends_with(path, ".csv"))
        p->form = CV_AS_CSV;
    else if (cv_ends_with(path, ".png"))
        p->form = CV_AS_PNG;
    else
        return cv_refuse(err, "the output must end in .npy, .csv or .png, not %s", path);

    if (p->form != CV_AS_NPY && !scores_one_class_per_sample(p, e))
        return cv_refuse(
            err, "%s would hold one class for each sample, but the output, of shape %s, is not such scores; write .npy",
            path, cv_shape_text(output->shape).text);

    bool is_one_scene = p->input->cut.way == CV_BY_PATCH && p->input->file_count == 1;
    if (p->form == CV_AS_PNG && (!is_one_scene || score_count(p) > MOST_MAPPED_CLASSES))
        return cv_refuse(err, "a class map needs a model on patches, one scene, and at most %d classes",
                         MOST_MAPPED_CLASSES);
    return true;
}

static int64_t best_class(const cv_predictions *p, const float *scores)
{
    if (has_lone_score(p))
        return scores[0] > 0 ? 1 : 0;

    int64_t best = 0;
    for (int64_t k = 1; k < score_count(p); k++)
        if (scores[k] > scores[best])
            best = k;
    return best;
}

/* The table. */

/* A spreadsheet would run such a text. A number such as -1 is harmless. */
static bool looks_like_formula(const char *text)
{
    if (!*text || !strchr("=+-@\t\r", *text))
        return false;

    char *after_number;
    strtod(text, &after_number);
    return *after_number != '\0';
}

/* A comma, and then a cell that holds both texts. */
static void print_cell(FILE *out, const char *prefix, const char *text)
{
    bool needs_quotes = strpbrk(text, ",\"\r\n;") != NULL;
    fputc(',', out);
    if (needs_quotes)
        fputc('"', out);
    if (!*prefix && looks_like_formula(text))
        fputc('\'', out);

    fputs(prefix, out);
    for (const char *c = text; *c; c++) {
        if (*c == '"')
            fputc('"', out);
        fputc(*c, out);
    }

    if (needs_quotes)
        fputc('"', out);
}

static void print_header(const cv_predictions *p, FILE *out)
{
    fputs(p->input->file_count > 1 ? "sample,file,class" : "sample,class", out);
    for (int64_t k = 0; k < class_count(p); k++)
        print_cell(out, "p_", class_name(p, k));
    fputc('\n', out);
}

static void print_sigmoid(double score, FILE *out)
{
    fprintf(out, ",%.6g", 1 / (1 + cv_double_exp(-score)));
}

static void print_sigmoids(const cv_predictions *p, const float *scores, FILE *out)
{
    if (has_lone_score(p))
        print_sigmoid(-scores[0], out);
    for (int64_t k = 0; k < score_count(p); k++)
        print_sigmoid(scores[k], out);
}

static void print_softmax(const cv_predictions *p, const float *scores, double highest, FILE *out)
{
    double sum = 0;
    for (int64_t k = 0; k < score_count(p); k++)
        sum += cv_double_exp(scores[k] - highest);
    for (int64_t k = 0; k < score_count(p); k++)
        fprintf(out, ",%.6g", cv_double_exp(scores[k] - highest) / sum);
}

static void print_row(const cv_predictions *p, int64_t sample, const float *scores, FILE *out)
{
    const cv_source *input = p->input;
    fprintf(out, "%" PRId64, sample);
    if (input->file_count > 1) {
        int64_t file = cv_last_at_most(input->first_rows, input->file_count, sample);
        print_cell(out, "", input->paths[file]);
    }

    int64_t best = best_class(p, scores);
    print_cell(out, "", class_name(p, best));
    if (p->is_binary)
        print_sigmoids(p, scores, out);
    else
        print_softmax(p, scores, scores[best], out);
    fputc('\n', out);
}

/* The rows of the next `samples`; or, with no `scores`, the header. */
static bool write_lines(cv_predictions *p, const float *scores, int64_t samples, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *lines = open_memstream(&text, &size);
    if (!lines)
        return cv_fail(err, "out of memory");

    if (!scores)
        print_header(p, lines);
    for (int64_t i = 0; scores && i < samples; i++)
        print_row(p, p->written + i, scores + i * score_count(p), lines);

    bool ok = fclose(lines) == 0;
    if (ok)
        ok = cv_output_write(&p->file, text, size, err);
    else
        cv_fail(err, "out of memory");
    free(text);
    return ok;
}

/* The class map, which is held until the last sample. */

static void add_to_map(cv_predictions *p, const float *scores, int64_t samples)
{
    for (int64_t i = 0; i < samples; i++)
        p->class_map[p->written + i] = (unsigned char)best_class(p, scores + i * score_count(p));
}

static void log_legend(const cv_predictions *p)
{
    for (int64_t k = 0; k < class_count(p); k++) {
        unsigned char rgb[3];
        cv_class_colour(k, rgb);
        cv_log("#%02x%02x%02x  class %s", rgb[0], rgb[1], rgb[2], class_name(p, k));
    }
}

static bool write_map(cv_predictions *p, cv_error *err)
{
    int64_t width = p->input->grids[0].width;
    size_t size = 0;
    void *png = cv_png_encode(p->class_map, p->written / width, width, (int)class_count(p), &size, err);
    if (!png)
        return false;

    bool ok = cv_output_write(&p->file, png, size, err);
    free(png);
    if (ok)
        log_legend(p);
    return ok;
}

bool cv_predictions_open(cv_predictions *p, const char *path, const cv_experiment *e, cv_error *err)
{
    if (!cv_output_open(&p->file, path, err))
        return false;

    int64_t samples = e->splits[CV_TEST].samples;
    if (p->form == CV_AS_NPY) {
        cv_shape shape = cv_shape_in_rows(samples, p->type.shape);
        cv_npy_header header = cv_npy_header_of(shape, p->type.dtype == CV_C64, false);
        return cv_output_write(&p->file, header.bytes, header.size, err);
    }

    p->class_names = cv_experiment_class_names(e, class_count(p));
    if (p->form == CV_AS_CSV)
        return write_lines(p, NULL, 0, err);

    p->class_map = cv_alloc(samples, 1, err);
    return p->class_map != NULL;
}

bool cv_predictions_add(cv_predictions *p, const float *outputs, int64_t samples, cv_error *err)
{
    bool ok = true;
    switch (p->form) {
    case CV_AS_NPY:
        ok = cv_output_write(&p->file, outputs, samples * cv_type_bytes(&p->type), err);
        break;
    case CV_AS_CSV:
        ok = write_lines(p, outputs, samples, err);
        break;
    case CV_AS_PNG:
        add_to_map(p, outputs, samples);
        break;
    }

    p->written += samples;
    return ok;
}

bool cv_predictions_close(cv_predictions *p, bool is_whole, cv_error *err)
{
    if (is_whole && p->form == CV_AS_PNG)
        is_whole = write_map(p, err);

    json_decref(p->class_names);
    free(p->class_map);
    return cv_output_close(&p->file, is_whole, err);
}
