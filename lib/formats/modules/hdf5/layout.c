/* A dataset that lies in its file as bare numbers, as h5py writes one by default, can be read without the library. That
 * matters with many files, since the library takes over half a megabyte for each that is open. */
#include "formats/modules/hdf5/layout.h"

#include "formats/modules/hdf5/file.h"

static bool describe_number(hid_t type, cv_number_type *number)
{
    /* Not static, since the library's types are made when it starts. */
    const struct {
        hid_t type;
        cv_number_kind kind;
    } known[] = {
        {H5T_IEEE_F32LE, CV_NUMBER_FLOAT}, {H5T_IEEE_F64LE, CV_NUMBER_FLOAT}, {H5T_STD_I8LE, CV_NUMBER_INT},
        {H5T_STD_I16LE, CV_NUMBER_INT},    {H5T_STD_I32LE, CV_NUMBER_INT},    {H5T_STD_I64LE, CV_NUMBER_INT},
        {H5T_STD_U8LE, CV_NUMBER_UINT},    {H5T_STD_U16LE, CV_NUMBER_UINT},   {H5T_STD_U32LE, CV_NUMBER_UINT},
        {H5T_STD_U64LE, CV_NUMBER_UINT},
    };

    for (int i = 0; i < CV_COUNT(known); i++) {
        if (H5Tequal(type, known[i].type) > 0) {
            number->kind = known[i].kind;
            number->size = (int)H5Tget_size(type);
            return true;
        }
    }
    return false;
}

/* The parts must be of one type. */
static bool describe_parts(hid_t pair, cv_number_type *number)
{
    hid_t first = H5Tget_member_type(pair, 0);
    hid_t second = H5Tget_member_type(pair, 1);
    bool is_known = false;
    if (H5Tequal(first, second) > 0)
        is_known = describe_number(first, number);

    H5Tclose(first);
    H5Tclose(second);
    return is_known;
}

/* The real part must come first, with no padding. The memory type has its members in the same order, and its offsets
 * tell which is which. */
static bool is_packed_pair(const cv_dataset *d, size_t part_size)
{
    for (unsigned member = 0; member < 2; member++) {
        size_t place = H5Tget_member_offset(d->memory_type, member) / sizeof(float);
        if (H5Tget_member_offset(d->type, member) != place * part_size)
            return false;
    }
    return H5Tget_size(d->type) == 2 * part_size;
}

static bool describe_type(const cv_dataset *d, cv_number_type *number)
{
    number->is_complex = d->base.is_complex;
    if (!number->is_complex)
        return describe_number(d->type, number);

    if (!describe_parts(d->type, number))
        return false;
    return is_packed_pair(d, number->size);
}

/* A link may have led to another. */
static bool is_in_own_file(const cv_dataset *d)
{
    return cv_equal(cv_hdf5_path_of(d->file).text, cv_hdf5_path_of(d->dataset).text);
}

bool cv_dataset_find_layout(const cv_dataset *d, int64_t file_size, cv_plain_layout *layout)
{
    if (d->attribute || d->field.depth > 0)
        return false;

    /* Chunked, compact, external and unwritten data has no offset, and HADDR_UNDEF is beyond any file. */
    if (H5Dget_storage_size(d->dataset) == 0)
        return false;
    haddr_t offset = H5Dget_offset(d->dataset);
    if (offset >= (haddr_t)file_size || !is_in_own_file(d))
        return false;

    int64_t bytes = cv_shape_count(d->stored) * (int64_t)H5Tget_size(d->type);
    *layout = (cv_plain_layout){
        .shape = d->base.shape,
        .order = d->is_matlab ? CV_FIRST_AXIS_FASTEST : CV_LAST_AXIS_FASTEST,
        .offset = (int64_t)offset,
        .trailing = file_size - (int64_t)offset - bytes,
    };
    if (layout->trailing < 0)
        return false;
    return describe_type(d, &layout->type);
}
