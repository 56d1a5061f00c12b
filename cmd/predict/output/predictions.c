#include "predict/output/predictions.h"

#include "base/os/file.h"
#include "formats/writers/plain.h"
#include "predict/output/class_map.h"
#include "predict/output/table.h"

#include <stdlib.h>

/* Checking */

static bool check_input(const cv_destination *destination, cv_error *err)
{
    const cv_source *x = &destination->split->sources[CV_X];
    bool is_of_files = x->file_count > 0 && destination->split->samples != CV_UNKNOWN_LENGTH;
    if (cv_path_has_stem(destination->path) && !is_of_files)
        return cv_refuse(err, "{stem} stands for the name of an input file, but these samples are from none");

    if (cv_ends_with(destination->path, ".png") && !cv_cut_is_of_scenes(&x->cut))
        return cv_refuse(err, "a class map needs a model on patches or tiles of a scene");
    if (destination->joins && !cv_cut_is_into_pieces(&x->cut))
        return cv_refuse(err, "--join needs an input that is cut into pieces; add window=N, or for a scene tiles=N");
    return true;
}

bool cv_predictions_check(const cv_destination *destination, const cv_type *output, const cv_type *label, cv_error *err)
{
    if (!check_input(destination, err))
        return false;

    cv_form form;
    cv_portion first = cv_destination_portion(destination, 0);
    if (!cv_form_choose(&form, destination, first, output, err))
        return false;

    if (cv_destination_has_file_of_labels(destination) && !cv_form_choose(&form, destination, first, label, err)) {
        cv_error_prefix(err, "for the labels");
        return false;
    }
    return true;
}

/* Opening */

static bool make_folder_of(const char *path, cv_error *err)
{
    cv_path folder = cv_path_parent(path);
    return !folder.text[0] || cv_folder_make(folder.text, err);
}

/* With a file for each input, one look for the leavings of a killed run serves the whole folder. */
static bool open_output(const cv_predictions *p, cv_prediction_file *f, cv_error *err)
{
    if (cv_path_is_a_stream(f->path)) {
        f->file = cv_standard_output();
        return true;
    }
    if (!cv_path_has_stem(p->destination.path))
        return cv_output_open(&f->file, f->path, err);

    if (p->added == 0)
        cv_files_remove_unfinished(f->path);
    return make_folder_of(f->path, err) && cv_output_create(&f->file, f->path, err);
}

static cv_writer *open_table(const cv_predictions *p, const cv_prediction_file *f, cv_error *err)
{
    const cv_destination *destination = &p->destination;
    cv_csv_contents contents = {.e = destination->e, .plan = f->form.plan, .scoring = f->form.scoring};
    if (!destination->joins) {
        contents.split = destination->split;
        contents.first_sample = p->portion.first_sample;
        contents.is_of_one_file = p->portion.file >= 0;
        contents.label = destination->has_labels ? &p->labels.type : NULL;
    }
    return cv_csv_writer_open(&f->file, &contents, err);
}

static cv_writer *open_sink(const cv_predictions *p, const cv_prediction_file *f, cv_error *err)
{
    const cv_form *form = &f->form;
    switch (form->kind) {
    case CV_AS_ARRAY:
        return cv_writer_open(form->format, &f->file, &form->plan, err);
    case CV_AS_RAW_STREAM:
        return cv_raw_writer_open(&f->file, &form->plan, err);
    case CV_AS_TABLE:
        return open_table(p, f, err);
    case CV_AS_CLASS_MAP:
        return cv_class_map_open(&f->file, &form->plan, form->scoring, err);
    }
    return NULL;
}

/* It has its type, and its path unless that could not be made. */
static bool open_file(const cv_predictions *p, cv_prediction_file *f, const char *key, cv_error *err)
{
    if (!f->path || !cv_form_choose(&f->form, &p->destination, p->portion, &f->type, err))
        return false;
    f->form.plan.key = key;
    if (!open_output(p, f, err))
        return false;

    f->writer = open_sink(p, f, err);
    if (f->writer && f->form.has_join)
        f->writer = cv_join_open(&f->form.join, f->writer, err);
    return f->writer != NULL;
}

static bool open_portion(cv_predictions *p, const cv_type *output, const cv_type *label, cv_error *err)
{
    p->portion = cv_destination_portion(&p->destination, p->added);
    p->outputs.type = *output;
    p->labels.type = *label;

    p->outputs.path = cv_destination_path(&p->destination, p->portion, err);
    if (!open_file(p, &p->outputs, "output", err))
        return false;
    if (!cv_destination_has_file_of_labels(&p->destination))
        return true;

    p->labels.path = cv_path_of_labels(p->outputs.path, err);
    return open_file(p, &p->labels, "label", err);
}

/* Closing */

/* Returns whether all is still well. */
static bool close_file(cv_prediction_file *f, bool is_whole, cv_error *err)
{
    if (f->writer)
        is_whole = f->writer->close(f->writer, is_whole, err);
    if (f->file.temporary)
        is_whole = cv_output_close(&f->file, is_whole, err);

    free(f->path);
    *f = (cv_prediction_file){0};
    return is_whole;
}

bool cv_predictions_close(cv_predictions *p, bool is_whole, cv_error *err)
{
    bool is_open = p->outputs.writer != NULL;
    if (is_whole && p->file_count == 0 && p->outputs.form.kind == CV_AS_CLASS_MAP)
        cv_class_map_log_legend(p->destination.e, p->outputs.form.scoring);

    is_whole = close_file(&p->labels, is_whole, err);
    is_whole = close_file(&p->outputs, is_whole, err);
    if (is_whole && is_open)
        p->file_count++;
    return is_whole;
}

/* Adding */

static const float *row_of(cv_rows rows, int64_t row)
{
    return rows.values + row * cv_type_floats(&rows.type);
}

static bool check_shape(const cv_prediction_file *f, cv_rows rows, cv_error *err)
{
    if (cv_shape_equal(rows.type.shape, f->type.shape))
        return true;
    return cv_refuse(err,
                     "the outputs have the shapes %s and %s, which one file cannot hold; for a file for each input, "
                     "put {stem} in the output's name",
                     cv_shape_text(f->type.shape).text, cv_shape_text(rows.type.shape).text);
}

/* So many of the samples, from number `first` on, which all belong to the open portion. */
static bool add_to_portion(cv_predictions *p, cv_rows outputs, cv_rows labels, int64_t first, int64_t count,
                           cv_error *err)
{
    if (!check_shape(&p->outputs, outputs, err))
        return false;
    if (p->destination.has_labels && !check_shape(&p->labels, labels, err))
        return false;

    cv_writer *writer = p->outputs.writer;
    if (p->destination.has_labels && p->outputs.form.kind == CV_AS_TABLE)
        cv_csv_writer_give_labels(writer, row_of(labels, first));
    if (!writer->add(writer, row_of(outputs, first), count, err))
        return false;

    writer = p->labels.writer;
    return !writer || writer->add(writer, row_of(labels, first), count, err);
}

bool cv_predictions_add(cv_predictions *p, cv_rows outputs, cv_rows labels, int64_t samples, cv_error *err)
{
    for (int64_t done = 0; done < samples;) {
        if (!p->outputs.writer && !open_portion(p, &outputs.type, &labels.type, err))
            return false;

        int64_t room = p->portion.samples - (p->added - p->portion.first_sample);
        int64_t count = cv_min(room, samples - done);
        if (!add_to_portion(p, outputs, labels, done, count, err))
            return false;
        done += count;
        p->added += count;

        if (count == room && !cv_predictions_close(p, true, err))
            return false;
    }
    return true;
}

bool cv_predictions_set_length(cv_predictions *p, int64_t length, cv_error *err)
{
    return !p->outputs.writer || cv_join_set_length(p->outputs.writer, length, err);
}

json_t *cv_predictions_outcome(const cv_predictions *p)
{
    return json_pack("{s:I, s:s, s:I}", "samples", (json_int_t)p->added, "output", p->destination.path, "files",
                     (json_int_t)p->file_count);
}
