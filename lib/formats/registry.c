/* The table of formats. Nothing else needs to know that a format exists. */
#include "formats/registry.h"

/* In the order in which messages list them. Among formats with the same kind of evidence, the earlier is asked first.
 */
#define FORMATS(X)       \
    X(cv_format_npy)     \
    X(cv_format_npz)     \
    X(cv_format_idx)     \
    X(cv_format_mat4)    \
    X(cv_format_hdf5)    \
    X(cv_format_mat5)    \
    X(cv_format_parquet) \
    X(cv_format_sigmf)   \
    X(cv_format_wav)     \
    X(cv_format_raw)     \
    X(cv_format_cfl)     \
    X(cv_format_envi)    \
    X(cv_format_polsar)  \
    X(cv_format_csv)

#define DECLARE(name) extern const cv_format_def name;
FORMATS(DECLARE)

#define ROW(name) &(name),
static const cv_format_def *const formats[] = {FORMATS(ROW)};

static bool has_ending(const cv_format_def *format, const char *path)
{
    for (int i = 0; i < CV_MAX_ENDINGS && format->endings[i]; i++)
        if (cv_ends_with(path, format->endings[i]))
            return true;
    return false;
}

static bool recognises(const cv_format_def *format, const cv_input *input)
{
    if (format->is_folder != input->is_folder)
        return false;
    if (format->recognises)
        return format->recognises(input);
    return has_ending(format, input->name.text);
}

const cv_format_def *cv_format_recognise(const cv_input *input)
{
    /* A type, and an offset to skip a header, say that the file is to be taken raw, whatever it is. */
    if (input->request.dtype && input->request.offset && !input->is_folder)
        return &cv_format_raw;

    for (cv_evidence evidence = CV_TOLD_BY_SIGNATURE; evidence <= CV_TOLD_BY_VAGUE_NAME; evidence++)
        for (int i = 0; i < CV_COUNT(formats); i++)
            if (formats[i]->evidence == evidence && recognises(formats[i], input))
                return formats[i];
    return NULL;
}

const cv_format_def *cv_format_by_ending(const char *path)
{
    for (int i = 0; i < CV_COUNT(formats); i++)
        if (has_ending(formats[i], path))
            return formats[i];
    return NULL;
}

bool cv_format_find_numbers(const char *path, cv_path *numbers)
{
    for (int i = 0; i < CV_COUNT(formats); i++)
        if (formats[i]->find_numbers && formats[i]->find_numbers(path, numbers))
            return true;
    return false;
}

void cv_format_append_list(cv_error *err)
{
    const char *names[CV_COUNT(formats)];
    int count = 0;
    for (int i = 0; i < CV_COUNT(formats); i++)
        if (formats[i]->listed_as)
            names[count++] = formats[i]->listed_as;

    for (int i = 0; i < count; i++) {
        if (i > 0)
            cv_error_append(err, i == count - 1 ? " and " : ", ");
        cv_error_append(err, "%s", names[i]);
    }
}
