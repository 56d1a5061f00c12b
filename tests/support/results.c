/* Reading what the program has made: run folders, arrays and metrics. */
#include "support/results.h"
#include "formats/formats.h"
#include "support/files.h"
#include "support/program.h"

static cv_safetensors *read_last_checkpoint(const char *folder)
{
    cv_error err;
    cv_safetensors *file = cv_safetensors_read(text_of("%s/last.safetensors", folder), &err);
    assert_ok(file, err);
    return file;
}

double complex stored(const char *folder, const char *name, int index)
{
    cv_safetensors *file = read_last_checkpoint(folder);
    const cv_stored_tensor *tensor = cv_safetensors_find(file, name);
    ck_assert_msg(tensor && index < cv_shape_count(tensor->shape), "no %s[%d]", name, index);

    float parts[2] = {0};
    size_t element_bytes = tensor->bytes / cv_shape_count(tensor->shape);
    memcpy(parts, (const char *)tensor->data + index * element_bytes, element_bytes);

    cv_safetensors_free(file);
    return parts[0] + parts[1] * I;
}

const void *stored_whole(const char *folder, const char *name)
{
    cv_safetensors *file = read_last_checkpoint(folder);
    const cv_stored_tensor *tensor = cv_safetensors_find(file, name);
    ck_assert_msg(tensor, "no %s", name);

    const void *copy = memcpy(scratch(tensor->bytes), tensor->data, tensor->bytes);
    cv_safetensors_free(file);
    return copy;
}

/* The header, and then the rows. */
static text_list log_lines(const char *folder)
{
    return split_lines(read_file(text_of("%s/metrics.csv", folder), NULL));
}

double logged(const char *folder, int row, const char *column)
{
    text_list lines = log_lines(folder);
    ck_assert_msg(row < lines.count, "no row %d in the log of %s", row, folder);
    text_list names = split_text(lines.items[0], ',');
    text_list cells = split_text(lines.items[row], ',');

    for (int k = 0; k < names.count && k < cells.count; k++)
        if (cv_equal(names.items[k], column))
            return *cells.items[k] ? number_of(cells.items[k]) : NAN;

    ck_abort_msg("no %s in row %d", column, row);
    return NAN;
}

int logged_rows(const char *folder)
{
    const char *log = read_file(text_of("%s/metrics.csv", folder), NULL);
    return count_occurrences(log, "\n") - 1;
}

const char *summary_field(const char *folder, const char *path)
{
    return field(read_file(text_of("%s/summary.json", folder), NULL), path);
}

double summary_number(const char *folder, const char *path)
{
    return number_of(summary_field(folder, path));
}

static void assert_same_checkpoint(const char *a, const char *b, const char *name)
{
    bool is_same = same_file(text_of("%s/%s", a, name), text_of("%s/%s", b, name));
    ck_assert_msg(is_same, "%s differs between %s and %s", name, a, b);
}

/* The time is in a log's last column. */
static const char *without_time(const char *line)
{
    return text_of("%.*s", (int)(strrchr(line, ',') - line), line);
}

void assert_same_run(const char *a, const char *b)
{
    assert_same_checkpoint(a, b, "last.safetensors");
    assert_same_checkpoint(a, b, "best.safetensors");

    text_list a_log = log_lines(a);
    text_list b_log = log_lines(b);
    ck_assert_int_eq(a_log.count, b_log.count);
    for (int line = 0; line < a_log.count; line++)
        ck_assert_str_eq(without_time(a_log.items[line]), without_time(b_log.items[line]));
}

void assert_cut_run_resumes(const char *fit, int ranks)
{
    int epochs = logged_rows("cut") + 2;
    run("%s --out cut --resume --ranks %d trainer.max_epochs=%d", fit, ranks, epochs);
    run("%s --out whole trainer.max_epochs=%d", fit, epochs);

    assert_same_run("whole", "cut");
}

typedef struct {
    const char *shape;
    int64_t count;
    bool is_complex;
    float *numbers;
} npy_contents;

static npy_contents load_npy(const char *path)
{
    cv_error err;
    cv_array *array = cv_array_open(path, &(cv_request){0}, &err);
    assert_ok(array, err);

    npy_contents contents = {
        .shape = text_of("%s", cv_shape_text(array->shape).text),
        .count = cv_shape_count(array->shape),
        .is_complex = array->is_complex,
    };
    contents.numbers = scratch(contents.count * sizeof(float complex));
    assert_ok(cv_array_read(array, 0, contents.count, contents.numbers, &err), err);

    cv_array_close(array);
    return contents;
}

const float *read_npy(const char *path, const char *shape)
{
    npy_contents contents = load_npy(path);
    ck_assert_str_eq(contents.shape, shape);
    return contents.numbers;
}

const char *try_read_array(const char *path, float *numbers)
{
    cv_error err = {0};
    cv_array *array = cv_array_open(path, &(cv_request){.access = CV_READ_AT_RANDOM}, &err);
    if (array)
        cv_array_read(array, 0, cv_shape_count(array->shape), numbers, &err);

    cv_array_close(array);
    return text_of("%s", err.message);
}

const char *converted(const char *arguments)
{
    run("convert %s converted.npy", arguments);
    npy_contents contents = load_npy("converted.npy");

    const char *text = contents.shape;
    for (int64_t k = 0; k < contents.count; k++) {
        if (contents.is_complex)
            text = text_of("%s %g%+gi", text, contents.numbers[2 * k], contents.numbers[2 * k + 1]);
        else
            text = text_of("%s %g", text, contents.numbers[k]);
    }
    return text;
}

double evaluated(const char *metric, const char *arguments)
{
    return number_field(run("eval spec.yaml --split train --json %s", arguments).out, metric);
}
