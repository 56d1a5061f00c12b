#include "formats/writers/registry.h"

#include "base/os/module.h"
#include "formats/readers/npy.h"
#include "formats/writers/mat.h"
#include "formats/writers/modules.h"
#include "formats/writers/plain.h"
#include "formats/writers/spool.h"

static cv_writer *open_npy(const cv_output *file, const cv_array_plan *plan, cv_error *err)
{
    cv_npy_header header = cv_npy_header_of(cv_plan_shape(plan), plan->is_complex, false);
    if (!cv_output_write(file, header.bytes, header.size, err))
        return NULL;

    cv_placing placing = {.start = (int64_t)header.size, .order = CV_LAST_AXIS_FASTEST};
    return cv_plain_writer_open(file, plan, placing, err);
}

static const cv_written_format formats[] = {
    {".npy", .open = open_npy},
    {".mat", .open = cv_mat_writer_open},
    {".h5", .module = "hdf5"},
    {".hdf5", .module = "hdf5"},
    {".wav", .module = "wav", .needs_no_length = true, .is_sound = true},
    {".cf32", .open = cv_raw_writer_open, .numbers = CV_ONLY_COMPLEX, .needs_no_length = true},
    {".f32", .open = cv_raw_writer_open, .numbers = CV_ONLY_REAL, .needs_no_length = true},
};

const cv_written_format *cv_written_format_of(const char *path)
{
    for (int i = 0; i < CV_COUNT(formats); i++)
        if (cv_ends_with(path, formats[i].ending))
            return &formats[i];
    return NULL;
}

static cv_writer_opener *find_opener(const cv_written_format *format, const char *path, cv_error *err)
{
    if (format->open)
        return format->open;

    cv_writer_opener *const *exported = cv_module_symbol(format->module, CV_MODULE_WRITER_SYMBOL, err);
    if (!exported) {
        cv_error_prefix(err, "writing %s", path);
        return NULL;
    }
    return *exported;
}

bool cv_written_format_check(const cv_written_format *format, const char *path, const cv_array_plan *plan,
                             cv_error *err)
{
    if (format->numbers == CV_ONLY_COMPLEX && !plan->is_complex)
        return cv_refuse(err, "%s would hold complex numbers, but the output is real; write .f32", path);
    if (format->numbers == CV_ONLY_REAL && plan->is_complex)
        return cv_refuse(err, "%s would hold real numbers, but the output is complex; write .cf32", path);
    if (plan->outer.ndim + plan->item.ndim > CV_MAX_AXES)
        return cv_refuse(err, "%s would have more than %d axes", path, CV_MAX_AXES);

    return find_opener(format, path, err) != NULL;
}

cv_writer *cv_writer_open(const cv_written_format *format, const cv_output *file, const cv_array_plan *plan,
                          cv_error *err)
{
    cv_writer_opener *open = find_opener(format, file->path, err);
    if (!open)
        return NULL;

    if (plan->outer.dim[0] == CV_UNKNOWN_LENGTH && !format->needs_no_length)
        return cv_spool_open(open, file, plan, err);
    return open(file, plan, err);
}
