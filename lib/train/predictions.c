#include "train/predictions.h"

#include <math.h>

bool cv_predictions_choose(cv_predictions *p, const char *path, const cv_experiment *e, cv_value output, cv_error *err)
{
    *p = (cv_predictions){cv_ends_with(path, ".csv")   ? CV_AS_CSV
                          : cv_ends_with(path, ".png") ? CV_AS_PNG
                                                       : CV_AS_NPY,
                          .input = &e->splits[CV_TEST].sources[CV_X], .type = *output};
    if (p->form == CV_AS_NPY)
        return cv_ends_with(path, ".npy") || cv_refuse(err, "the output must end in .npy, .csv or .png, not %s", path);
    bool scores_classes = false;
    for (int i = 0; i < e->config->loss_count; i++) {
        p->is_binary = p->is_binary || cv_equal(e->config->losses[i].def->kind.name, "bce_with_logits");
        scores_classes =
            scores_classes || p->is_binary || cv_equal(e->config->losses[i].def->kind.name, "cross_entropy");
    }
    int64_t count = cv_shape_count(output->shape);
    if (!scores_classes || e->shown_layer || cv_shape_squeezed(output->shape).ndim > 1 ||
        (!p->is_binary && output->shape.dim[0] != count))
        return cv_refuse(
            err, "%s would hold one class for each sample, but the output, of shape %s, is not such scores; write .npy",
            path, cv_shape_text(output->shape).text);
    if (p->form == CV_AS_PNG && (p->input->cut.way != CV_BY_PATCH || p->input->file_count != 1 || count > 256))
        return cv_refuse(err, "a class map needs a model on patches, one scene, and at most 256 classes");
    return true;
}

static int64_t scores_of(const cv_predictions *p)
{
    return cv_shape_count(p->type.shape);
}

static int64_t classes_of(const cv_predictions *p)
{
    return p->is_binary ? cv_max(2, scores_of(p)) : scores_of(p);
}

/* A spreadsheet would take some texts for formulas, so those get an apostrophe in front. */
static void print_text(FILE *line, const char *prefix, const char *text)
{
    char *end;
    strtod(text, &end);
    bool is_formula = !*prefix && *text && strchr("=+-@\t\r", *text) && *end, needs_quotes = strpbrk(text, ",\"\r\n;");
    fprintf(line, ",%s%s%s", needs_quotes ? "\"" : "", is_formula ? "'" : "", prefix);
    for (; *text; text++)
        fprintf(line, *text == '"' ? "%c\"" : "%c", *text);
    if (needs_quotes)
        fputc('"', line);
}

static const char *name_of(const cv_predictions *p, int64_t k)
{
    return json_string_value(json_array_get(p->names, k));
}

static int64_t best_class(const cv_predictions *p, const float *scores)
{
    int64_t best = p->is_binary && scores_of(p) == 1 && scores[0] > 0;
    for (int64_t k = 1; k < scores_of(p); k++)
        best = scores[k] > scores[best] ? k : best;
    return best;
}

/* With no `scores`, the header. */
static void print_row(const cv_predictions *p, int64_t sample, const float *scores, FILE *line)
{
    const cv_source *input = p->input;
    if (!scores) {
        fprintf(line, "sample%s,class", input->file_count > 1 ? ",file" : "");
        for (int64_t k = 0; k < classes_of(p); k++)
            print_text(line, "p_", name_of(p, k));
        fputc('\n', line);
        return;
    }
    fprintf(line, "%" PRId64, sample);
    if (input->file_count > 1)
        print_text(line, "", input->paths[cv_last_at_most(input->first_rows, input->file_count, sample)]);
    int64_t best = best_class(p, scores);
    print_text(line, "", name_of(p, best));
    double sum = 0;
    for (int64_t k = 0; !p->is_binary && k < scores_of(p); k++)
        sum += exp((double)scores[k] - scores[best]);
    for (int64_t k = 0; k < classes_of(p); k++) {
        double score = scores_of(p) > 1 || !p->is_binary ? scores[k] : k ? scores[0] : -scores[0];
        fprintf(line, ",%.6g", p->is_binary ? 1 / (1 + exp(-score)) : exp(score - scores[best]) / sum);
    }
    fputc('\n', line);
}

static bool write_rows(cv_predictions *p, const float *scores, int64_t rows, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *lines = open_memstream(&text, &size);
    for (int64_t row = 0; lines && row < rows; row++)
        print_row(p, p->written + row, scores ? scores + row * scores_of(p) : NULL, lines);
    bool ok =
        ((lines && fclose(lines) == 0) || cv_fail(err, "out of memory")) && cv_output_write(&p->file, text, size, err);
    free(text);
    return ok;
}

bool cv_predictions_open(cv_predictions *p, const char *path, const cv_experiment *e, cv_error *err)
{
    int64_t samples = e->splits[CV_TEST].samples;
    if (!cv_output_open(&p->file, path, err))
        return false;
    if (p->form == CV_AS_NPY) {
        cv_npy_header header =
            cv_npy_header_of(cv_shape_in_rows(samples, p->type.shape), p->type.dtype == CV_C64, false);
        return cv_output_write(&p->file, header.bytes, header.size, err);
    }
    p->names = cv_experiment_class_names(e, classes_of(p));
    if (p->form == CV_AS_PNG)
        p->map = cv_alloc(samples, 1, err);
    return p->form == CV_AS_PNG ? p->map != NULL : write_rows(p, NULL, 1, err);
}

bool cv_predictions_add(cv_predictions *p, const float *outputs, int64_t rows, cv_error *err)
{
    for (int64_t row = 0; p->map && row < rows; row++)
        p->map[p->written + row] = (unsigned char)best_class(p, outputs + row * scores_of(p));
    bool ok =
        p->map || (p->form == CV_AS_CSV ? write_rows(p, outputs, rows, err)
                                        : cv_output_write(&p->file, outputs, rows * cv_type_bytes(&p->type), err));
    p->written += rows;
    return ok;
}

bool cv_predictions_close(cv_predictions *p, bool is_whole, cv_error *err)
{
    if (is_whole && p->map) {
        size_t size = 0;
        void *png =
            cv_png_encode(p->map, p->written / p->input->width, p->input->width, (int)classes_of(p), &size, err);
        is_whole = png && cv_output_write(&p->file, png, size, err);
        free(png);
    }
    for (int64_t k = 0; is_whole && p->map && k < classes_of(p); k++) {
        unsigned char rgb[3];
        cv_class_colour(k, rgb);
        cv_log("#%02x%02x%02x  class %s", rgb[0], rgb[1], rgb[2], name_of(p, k));
    }
    json_decref(p->names);
    free(p->map);
    return cv_output_close(&p->file, is_whole, err);
}
