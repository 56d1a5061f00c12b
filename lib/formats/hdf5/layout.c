/* A dataset that lies in its file as bare numbers, as h5py writes one by default, can be read without the library. That
 * matters with many files, since the library takes over half a megabyte for each that is open. */
#include "formats/hdf5/dataset.h"

static bool describe_number(hid_t type, cv_plain_layout *layout)
{
    const struct {
        hid_t type;
        char kind;
    } numbers[] = {
        {H5T_IEEE_F32LE, 'f'}, {H5T_IEEE_F64LE, 'f'}, {H5T_STD_I8LE, 'i'},  {H5T_STD_I16LE, 'i'}, {H5T_STD_I32LE, 'i'},
        {H5T_STD_I64LE, 'i'},  {H5T_STD_U8LE, 'u'},   {H5T_STD_U16LE, 'u'}, {H5T_STD_U32LE, 'u'}, {H5T_STD_U64LE, 'u'},
    };
    for (int i = 0; i < CV_COUNT(numbers); i++) {
        if (H5Tequal(type, numbers[i].type) <= 0)
            continue;
        layout->kind = numbers[i].kind;
        layout->size = (int)H5Tget_size(type);
        return true;
    }
    return false;
}

/* The parts must be of one type, with the real one first and no padding. Both types have their members in one order. */
static bool describe_pair(const cv_dataset *d, cv_plain_layout *layout)
{
    hid_t first = H5Tget_member_type(d->type, 0), second = H5Tget_member_type(d->type, 1);
    bool is_plain = H5Tequal(first, second) > 0 && describe_number(first, layout);
    H5Tclose(first);
    H5Tclose(second);

    size_t size = layout->size;
    for (unsigned member = 0; is_plain && member < 2; member++) {
        size_t part = H5Tget_member_offset(d->memory_type, member) / sizeof(float);
        is_plain = H5Tget_member_offset(d->type, member) == part * size;
    }
    return is_plain && H5Tget_size(d->type) == 2 * size;
}

/* A link may have led to another. */
static bool is_in_own_file(const cv_dataset *d)
{
    cv_path opened = {""}, holder = {""};
    return H5Fget_name(d->file, opened.text, sizeof opened.text) > 0 &&
           H5Fget_name(d->dataset, holder.text, sizeof holder.text) > 0 && cv_equal(opened.text, holder.text);
}

bool cv_dataset_find_layout(const cv_dataset *d, int64_t file_size, cv_plain_layout *layout)
{
    *layout =
        (cv_plain_layout){.is_complex = d->base.is_complex, .is_column_major = d->is_matlab, .shape = d->base.shape};

    /* Chunked, compact, external and unwritten data has no offset. */
    haddr_t offset = H5Dget_storage_size(d->dataset) ? H5Dget_offset(d->dataset) : HADDR_UNDEF;
    if (offset >= (haddr_t)file_size || !is_in_own_file(d))
        return false;
    if (layout->is_complex ? !describe_pair(d, layout) : !describe_number(d->type, layout))
        return false;

    layout->offset = (int64_t)offset;
    layout->trailing = file_size - layout->offset - cv_shape_count(d->stored) * (int64_t)H5Tget_size(d->type);
    return layout->trailing >= 0;
}
