/* Checks each kind of storage: in the dataset's own file, in raw files (external), or in other datasets (virtual). */
#include "formats/modules/hdf5/storage.h"

#include "base/os/file.h"
#include "formats/modules/hdf5/attributes.h"
#include "formats/modules/hdf5/file.h"
#include "formats/modules/hdf5/virtual.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

enum {
    BEST_COMPRESSION = 1100, /* deflate packs by at most 1032 to 1 */
    MOST_UNWRITTEN_BYTES = 1 << 24,
    DEEPEST_SOURCE = 16,
};

/* Of one dataset and all its sources. */
typedef struct {
    cv_array *array;
    hid_t access;
    bool has_resized_chunks;
    int depth;        /* 0 for the dataset itself, 1 for its sources, and so on */
    cv_names entered; /* the sources whose check has begun */
    cv_names checked; /* and has ended; many mappings may have the same */
} survey;

typedef struct {
    hid_t dataset, creation, space, type;
} handles;

static double bytes_of(const handles *h)
{
    return (double)H5Sget_simple_extent_npoints(h->space) * (double)H5Tget_size(h->type);
}

static bool lacks_chunks(const handles *h)
{
    hsize_t sizes[H5S_MAX_RANK], chunk[H5S_MAX_RANK];
    int ndim = H5Sget_simple_extent_dims(h->space, sizes, NULL);
    hsize_t written;
    if (H5Pget_chunk(h->creation, H5S_MAX_RANK, chunk) != ndim || H5Dget_num_chunks(h->dataset, h->space, &written) < 0)
        return false;

    double needed = 1;
    for (int axis = 0; axis < ndim; axis++)
        needed *= (double)cv_ceil_div((int64_t)sizes[axis], cv_max(1, (int64_t)chunk[axis]));
    return (double)written < needed;
}

static bool resizes_chunks(const handles *h)
{
    for (int i = 0; i < H5Pget_nfilters(h->creation); i++) {
        H5Z_filter_t filter = H5Pget_filter2(h->creation, i, NULL, NULL, NULL, 0, NULL, NULL);
        if (filter == H5Z_FILTER_SCALEOFFSET || filter == H5Z_FILTER_NBIT || filter == H5Z_FILTER_FLETCHER32)
            return true;
    }
    return H5Tdetect_class(h->type, H5T_STRING) > 0 || H5Tdetect_class(h->type, H5T_VLEN) > 0;
}

/* Since nothing need be stored for what is unwritten, a small file can claim any size. */
static bool check_own_storage(survey *s, const handles *h, cv_error *err)
{
    double stored = (double)H5Dget_storage_size(h->dataset);
    if (s->depth == 0 && bytes_of(h) > BEST_COMPRESSION * stored + MOST_UNWRITTEN_BYTES)
        return cv_refuse(err, "it claims far more than the file holds; it was not written in full");

    bool is_chunked = H5Pget_layout(h->creation) == H5D_CHUNKED;
    if (is_chunked && resizes_chunks(h))
        s->has_resized_chunks = true;

    bool has_gaps = bytes_of(h) > 0 && (stored == 0 || (is_chunked && lacks_chunks(h)));
    if (has_gaps)
        cv_array_warn(s->array, "parts of %s were never written, and are read as the fill value",
                      s->depth == 0 ? "the dataset" : "a source of the dataset");
    return true;
}

typedef struct {
    cv_path name;
    off_t offset;
    hsize_t size;
} segment;

static segment segment_at(hid_t creation, int index)
{
    segment found = {0};
    H5Pget_external(creation, index, sizeof found.name.text - 1, found.name.text, &found.offset, &found.size);
    return found;
}

static bool check_segment(cv_array *array, const char *path, int64_t end, cv_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return cv_refuse(err, "it is stored in %s, which cannot be read: %s", path, strerror(errno));
    if (status.st_size < end)
        return cv_refuse(err, "it is stored in %s, which is cut short: it has %" PRId64 " of %" PRId64 " bytes", path,
                         (int64_t)status.st_size, end);
    return cv_array_add_source(array, path, err);
}

/* The elements fill one segment after another. */
static bool check_external(const survey *s, const handles *h, cv_error *err)
{
    cv_path own_prefix = {""};
    H5Pget_efile_prefix(s->access, own_prefix.text, sizeof own_prefix.text);
    cv_path folder = cv_hdf5_prefix(h->dataset, "HDF5_EXTFILE_PREFIX", own_prefix.text);

    const double beyond_any_file = 0x1p61;
    int64_t left = (int64_t)fmin(bytes_of(h), beyond_any_file);
    for (int i = 0; i < H5Pget_external_count(h->creation) && left > 0; i++) {
        segment part = segment_at(h->creation, i);
        int64_t size = part.size < (hsize_t)left ? (int64_t)part.size : left;
        int64_t end = cv_min(part.offset, (int64_t)beyond_any_file) + size;
        if (!check_segment(s->array, cv_path_in(folder.text, part.name.text).text, end, err))
            return false;
        left -= size;
    }
    return true;
}

bool cv_storage_is_in(hid_t dataset, const char *folder)
{
    hid_t creation = H5Dget_create_plist(dataset);
    bool is_there = false;
    if (H5Pget_external_count(creation) > 0)
        is_there = cv_file_exists(cv_path_in(folder, segment_at(creation, 0).name.text).text);

    H5Pclose(creation);
    return is_there;
}

static bool check_dataset(survey *s, hid_t dataset, cv_error *err);

static bool check_source(void *context, hid_t source, const char *name, cv_error *err)
{
    survey *s = context;
    if (cv_names_find(&s->checked, name) >= 0)
        return true;
    if (s->depth == DEEPEST_SOURCE || cv_names_find(&s->entered, name) >= 0)
        return cv_refuse(err, "its sources are nested in a circle, or more than %d deep", DEEPEST_SOURCE);
    if (cv_names_add(&s->entered, name, strlen(name), err) < 0)
        return false;

    s->depth++;
    bool ok = check_dataset(s, source, err);
    s->depth--;
    return ok && cv_names_add(&s->checked, name, strlen(name), err) >= 0;
}

static bool check_virtual(survey *s, const handles *h, cv_error *err)
{
    cv_source_visitor visitor = {.visit = check_source, .context = s, .access = s->access};
    bool is_covered;
    if (!cv_virtual_check(h->dataset, visitor, &is_covered, err))
        return false;

    if (!is_covered)
        cv_array_warn(s->array, "parts of the virtual dataset have no source, so were never written, and are read as "
                                "the fill value");
    return true;
}

static bool check_dataset(survey *s, hid_t dataset, cv_error *err)
{
    handles h = {.dataset = dataset};
    h.creation = H5Dget_create_plist(dataset);
    h.space = H5Dget_space(dataset);
    h.type = H5Dget_type(dataset);
    cv_attributes_warn_of_packing(s->array, dataset);

    bool ok;
    if (H5Pget_layout(h.creation) == H5D_VIRTUAL)
        ok = check_virtual(s, &h, err);
    else if (H5Pget_external_count(h.creation) > 0)
        ok = check_external(s, &h, err);
    else
        ok = check_own_storage(s, &h, err);

    H5Tclose(h.type);
    H5Sclose(h.space);
    H5Pclose(h.creation);
    return ok;
}

bool cv_storage_check(cv_array *array, hid_t dataset, hid_t access, bool *has_resized_chunks, cv_error *err)
{
    survey s = {.array = array, .access = access};
    bool ok = check_dataset(&s, dataset, err);
    *has_resized_chunks = s.has_resized_chunks;
    cv_names_free(&s.entered);
    cv_names_free(&s.checked);
    return ok;
}
