/* Opens each source of a virtual dataset as the library will, and compares its size with what is mapped from it. */
#include "formats/modules/hdf5/virtual.h"

#include "base/os/file.h"
#include "base/shape.h"
#include "formats/modules/hdf5/file.h"
#include "formats/paths.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OWN_FILE "."

typedef struct {
    hid_t dataset, creation, space;
    cv_source_visitor visitor;
    cv_path folders; /* in which sources are looked for, with colons between them */
    hid_t covered;   /* what the mappings so far select; 0 before the first */

    /* The latest source's file, which the next mapping often has too. */
    hid_t file;
    cv_path file_name;
} virtual_dataset;

/* An unlimited axis of a selection ends where `size` does. */
static void limit_axis(hsize_t size, hsize_t start, hsize_t stride, hsize_t *count, hsize_t *block)
{
    hsize_t room = size > start ? size - start : 0;
    if (*block == H5S_UNLIMITED)
        *block = room;
    if (*count == H5S_UNLIMITED)
        *count = stride > 0 ? (room + stride - 1) / stride : 0;
}

/* A copy of the space `extent`, with as much of `selection` selected as lies within it. */
static hid_t clip(hid_t selection, hid_t extent)
{
    hid_t clipped = H5Scopy(extent);
    if (H5Sget_select_type(selection) == H5S_SEL_ALL)
        return clipped;

    hsize_t sizes[H5S_MAX_RANK];
    int ndim = H5Sget_simple_extent_dims(extent, sizes, NULL);
    H5Sselect_none(clipped);
    if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS || H5Sget_simple_extent_ndims(selection) != ndim)
        return clipped;

    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    if (H5Sis_regular_hyperslab(selection) > 0) {
        H5Sget_regular_hyperslab(selection, start, stride, count, block);
        for (int axis = 0; axis < ndim; axis++)
            limit_axis(sizes[axis], start[axis], stride[axis], &count[axis], &block[axis]);
        H5Sselect_hyperslab(clipped, H5S_SELECT_SET, start, stride, count, block);
    } else {
        H5Sselect_copy(clipped, selection);
    }

    const hsize_t origin[H5S_MAX_RANK] = {0};
    if (H5Sselect_valid(clipped) <= 0)
        H5Sselect_hyperslab(clipped, H5S_SELECT_AND, origin, NULL, sizes, NULL);
    return clipped;
}

static int64_t count_within(hid_t selection, hid_t dataset)
{
    hid_t extent = H5Dget_space(dataset);
    hid_t clipped = clip(selection, extent);
    int64_t count = H5Sget_select_npoints(clipped);
    H5Sclose(clipped);
    H5Sclose(extent);
    return count;
}

/* In a name, %% is a percent sign. %b is a number: the mapping then has a source for each of its blocks. */
static cv_path expand(const char *pattern, int64_t block)
{
    cv_path name = {""};
    size_t used = 0;
    for (const char *at = pattern; *at && used < sizeof name.text - 1; at++) {
        if (cv_starts_with(at, "%b")) {
            used += snprintf(name.text + used, sizeof name.text - used, "%" PRId64, block);
            at++;
            continue;
        }
        if (cv_starts_with(at, "%%"))
            at++;
        name.text[used++] = *at;
    }
    return name;
}

/* It tries folders in the library's order: any that the user has set, that of the dataset's file, the current one, and
 * the one that a symbolic link to that file leads to. */
static bool find_file(const virtual_dataset *v, const char *name, cv_path *path)
{
    *path = cv_path_of(name);
    if (name[0] == '/' && access(name, R_OK) == 0)
        return true;
    if (name[0] == '/')
        name = cv_path_name(name);

    cv_path prefixes = v->folders;
    for (char *rest = prefixes.text; rest && *rest;) {
        *path = cv_path_in(strsep(&rest, ":"), name);
        if (access(path->text, R_OK) == 0)
            return true;
    }

    cv_path holder = cv_hdf5_path_of(v->dataset);
    cv_path real_holder = {""};
    const char *neighbours[] = {holder.text, "", realpath(holder.text, real_holder.text)};
    for (int i = 0; i < CV_COUNT(neighbours) && neighbours[i]; i++) {
        *path = cv_path_in(cv_path_parent(neighbours[i]).text, name);
        if (access(path->text, R_OK) == 0)
            return true;
    }
    return false;
}

static bool open_file(virtual_dataset *v, const char *name, cv_error *err)
{
    if (v->file > 0 && cv_equal(name, v->file_name.text))
        return true;
    if (v->file > 0)
        H5Fclose(v->file);
    v->file = 0;
    v->file_name = cv_path_of(name);

    cv_path path;
    if (cv_equal(name, OWN_FILE))
        v->file = H5Iget_file_id(v->dataset);
    else if (find_file(v, name, &path))
        v->file = cv_hdf5_file_open(path.text, path.text, err);
    else
        return cv_refuse(err, "its source %s is not there, or cannot be read", name);
    return v->file > 0;
}

typedef struct {
    cv_path file, path; /* patterns */
    hid_t selection;    /* in the source */
    cv_shape bounds;    /* of what it fills */
} mapping;

/* The shape of the box around a selection. It has no axes if that is empty, or has too many. */
static cv_shape bounds_of(hid_t selection)
{
    hsize_t first[H5S_MAX_RANK], last[H5S_MAX_RANK];
    cv_shape bounds = {.ndim = H5Sget_simple_extent_ndims(selection)};
    if (bounds.ndim < 0 || bounds.ndim > CV_MAX_AXES || H5Sget_select_bounds(selection, first, last) < 0)
        return (cv_shape){0};

    for (int axis = 0; axis < bounds.ndim; axis++)
        bounds.dim[axis] = (int64_t)(last[axis] - first[axis] + 1);
    return bounds;
}

/* Whether all its axes but the first are the last ones of `bounds`. */
static bool has_rows_of(hid_t source, cv_shape bounds)
{
    hid_t space = H5Dget_space(source);
    cv_shape shape = bounds_of(space);
    H5Sclose(space);

    for (int back = 1; back < shape.ndim; back++)
        if (back > bounds.ndim || shape.dim[shape.ndim - back] != bounds.dim[bounds.ndim - back])
            return false;
    return true;
}

/* Of a source that is mapped whole, the library takes the first elements. So it may have more rows, but no longer ones.
 */
static bool check_extent(hid_t source, const mapping *m, const char *path, int64_t wanted, cv_error *err)
{
    if (H5Iget_type(source) != H5I_DATASET)
        return cv_refuse(err, "'%s' is not a dataset", path);

    int64_t available = count_within(m->selection, source);
    bool has_grown = H5Sget_select_type(m->selection) == H5S_SEL_ALL && available > wanted;
    if (available < wanted || (has_grown && !has_rows_of(source, m->bounds)))
        return cv_refuse(err, "'%s' has %" PRId64 " elements where %" PRId64 " are mapped", path, available, wanted);
    return true;
}

static bool check_dataset(const virtual_dataset *v, const mapping *m, const char *path, int64_t wanted, cv_error *err)
{
    hid_t source = cv_hdf5_object_open(v->file, path, v->visitor.access, err);
    if (source < 0)
        return false;

    bool ok = false;
    char *name = cv_format(err, "%s:%s", cv_hdf5_path_of(v->file).text, path);
    if (name && check_extent(source, m, path, wanted, err))
        ok = v->visitor.visit(v->visitor.context, source, name, err);

    free(name);
    H5Oclose(source);
    return ok;
}

/* `wanted` is the number of the virtual dataset's elements that this source fills. */
static bool check_source(virtual_dataset *v, const mapping *m, int64_t block, int64_t wanted, cv_error *err)
{
    if (!open_file(v, expand(m->file.text, block).text, err))
        return false;

    if (!check_dataset(v, m, expand(m->path.text, block).text, wanted, err)) {
        cv_error_prefix(err, "its source %s", cv_hdf5_path_of(v->file).text);
        return false;
    }
    return true;
}

static bool is_numbered(const cv_path *pattern)
{
    return !cv_equal(expand(pattern->text, 0).text, expand(pattern->text, 1).text);
}

/* The elements of an unlimited selection for each step along its unlimited axis. */
static int64_t block_size(hid_t target)
{
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    if (H5Sget_regular_hyperslab(target, start, stride, count, block) < 0)
        return 1;

    hsize_t size = 1;
    for (int axis = 0; axis < H5Sget_simple_extent_ndims(target); axis++)
        size *= block[axis] * (count[axis] == H5S_UNLIMITED ? 1 : count[axis]);
    return cv_max(1, (int64_t)size);
}

/* The library ends the dataset at the last source that it can read, so files after that are checked too. */
static bool check_numbered_sources(virtual_dataset *v, const mapping *m, int64_t wanted, int64_t each, cv_error *err)
{
    int64_t blocks = cv_ceil_div(wanted, each);
    cv_path found;
    while (is_numbered(&m->file) && find_file(v, expand(m->file.text, blocks).text, &found))
        blocks++;

    for (int64_t block = 0; block < cv_max(1, blocks); block++)
        if (!check_source(v, m, block, each, err))
            return false;
    return true;
}

/* Takes over `part`. The library can join only two hyperslabs, and neither "all" nor "none". */
static void cover(virtual_dataset *v, hid_t part)
{
    bool is_first = v->covered == 0 || H5Sget_select_npoints(v->covered) == 0;
    if (is_first || H5Sget_select_type(part) == H5S_SEL_ALL) {
        hid_t earlier = v->covered;
        v->covered = part;
        part = earlier;
    } else if (H5Sget_select_type(v->covered) != H5S_SEL_ALL && H5Sget_select_npoints(part) > 0) {
        H5Smodify_select(v->covered, H5S_SELECT_OR, part);
    }

    if (part > 0)
        H5Sclose(part);
}

static bool check_mapping(virtual_dataset *v, size_t index, cv_error *err)
{
    mapping m = {.selection = H5Pget_virtual_srcspace(v->creation, index)};
    H5Pget_virtual_filename(v->creation, index, m.file.text, sizeof m.file.text);
    H5Pget_virtual_dsetname(v->creation, index, m.path.text, sizeof m.path.text);

    hid_t target = H5Pget_virtual_vspace(v->creation, index);
    hid_t part = clip(target, v->space);
    int64_t wanted = H5Sget_select_npoints(part);
    m.bounds = bounds_of(part);
    cover(v, part);

    bool ok;
    if (is_numbered(&m.file) || is_numbered(&m.path))
        ok = check_numbered_sources(v, &m, wanted, block_size(target), err);
    else
        ok = check_source(v, &m, 0, wanted, err);

    H5Sclose(target);
    H5Sclose(m.selection);
    return ok;
}

bool cv_virtual_check(hid_t dataset, cv_source_visitor visitor, bool *is_covered, cv_error *err)
{
    virtual_dataset v = {.dataset = dataset, .visitor = visitor};
    v.creation = H5Dget_create_plist(dataset);
    v.space = H5Dget_space(dataset);

    v.folders = cv_hdf5_prefix(dataset, "HDF5_VDS_PREFIX", "");

    size_t mappings = 0;
    H5Pget_virtual_count(v.creation, &mappings);
    bool ok = true;
    for (size_t i = 0; ok && i < mappings; i++)
        ok = check_mapping(&v, i, err);

    int64_t covered = v.covered > 0 ? H5Sget_select_npoints(v.covered) : 0;
    *is_covered = covered >= H5Sget_simple_extent_npoints(v.space);

    const hid_t handles[] = {v.file, v.covered, v.space, v.creation};
    for (int i = 0; i < CV_COUNT(handles); i++)
        if (handles[i] > 0)
            H5Idec_ref(handles[i]);
    return ok;
}
