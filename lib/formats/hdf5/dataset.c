#include "formats/hdf5/dataset.h"

#include <pthread.h>
#include <stdio.h>
#include <strings.h>

enum { OPEN_FILE_BYTES = 640 << 10 }; /* measured; most of it is the index of the library's cache */

/* Not every build of the library is safe for threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void enter(void)
{
    static bool is_started;
    pthread_mutex_lock(&lock);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (!is_started)
        cv_hdf5_add_lzf();
    is_started = true;
}

static herr_t keep_deepest(unsigned depth, const H5E_error2_t *error, void *reason)
{
    if (depth == 0 || strstr(error->desc, "filter '"))
        snprintf(((cv_short_text *)reason)->text, sizeof(cv_short_text), ": %s", error->desc);
    return 0;
}

bool cv_dataset_refuse(const cv_dataset *d, bool ask_library, const char *problem, cv_error *err)
{
    cv_short_text reason = {""};
    if (ask_library)
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_deepest, &reason);
    return cv_refuse(err, "%s: %s %s%s", d->base.path, d->key, problem, reason.text);
}

/* Reading needs no lock, and many cluster file systems have none. */
static bool open_file(cv_dataset *d, const cv_input *input, cv_error *err)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    H5Pset_cache(access, 0, 1, 0, 1); /* pieces cover whole chunks, and a row on demand should not fetch one */
    d->is_matlab = memcmp(input->magic, "MATLAB", 6) == 0;
    d->key = "the file";
    d->file = H5Fopen(cv_input_path(input).text, H5F_ACC_RDONLY, access);
    if (d->file < 0)
        cv_dataset_refuse(d, true, "is cut short or damaged", err);
    H5Pclose(access);
    return d->file >= 0;
}

typedef struct {
    bool is_matlab;
    cv_names *keys;
    cv_error *err;
} listing;

static herr_t list_link(hid_t root, const char *name, const H5L_info_t *info, void *context)
{
    listing *l = context;
    hid_t object = l->is_matlab && name[0] == '#' ? -1 : H5Oopen(root, name, H5P_DEFAULT);
    bool is_array = object >= 0 && (H5Iget_type(object) == H5I_DATASET || H5Aexists(object, "MATLAB_sparse") > 0);
    if (object >= 0)
        H5Oclose(object);
    char *key = is_array ? cv_format(l->err, l->is_matlab ? "%s" : "/%s", name) : NULL;
    for (char *slash = key; l->is_matlab && key && (slash = strchr(slash, '/'));)
        *slash = '.';
    bool ok = !is_array || (key && cv_names_add(l->keys, key, strlen(key), l->err) >= 0);
    free(key);
    return ok ? 0 : -1;
}

static bool hdf5_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    cv_dataset d = {.base.path = input->path};
    enter();
    bool ok = open_file(&d, input, err) &&
              (H5Lvisit(d.file, H5_INDEX_NAME, H5_ITER_INC, list_link, &(listing){d.is_matlab, keys, err}) >= 0 ||
               cv_dataset_refuse(&d, true, "is damaged", err));
    if (d.file >= 0)
        H5Fclose(d.file);
    pthread_mutex_unlock(&lock);
    return ok;
}

/* The largest box that starts at element `at` and lies within the next `most`. Returns how many it has. */
static int64_t select_box(const cv_dataset *d, int64_t at, int64_t most, hsize_t *sizes)
{
    hsize_t start[CV_MAX_AXES];
    int64_t count = 1;
    bool can_grow = true;
    for (int axis = d->stored.ndim - 1; axis >= 0; at /= d->stored.dim[axis--]) {
        int64_t length = d->stored.dim[axis], from = at % length,
                taken = can_grow ? cv_min(length - from, most / count) : 1;
        start[axis] = from;
        sizes[axis] = taken;
        count *= taken;
        can_grow = can_grow && taken == length;
    }
    if (d->stored.ndim)
        H5Sselect_hyperslab(d->space, H5S_SELECT_SET, start, NULL, sizes, NULL);
    return count;
}

static bool hdf5_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    const cv_dataset *d = (const cv_dataset *)self;
    bool ok = true;
    enter();
    for (int64_t done = 0, taken; ok && done < count; done += taken) {
        hsize_t sizes[CV_MAX_AXES];
        taken = select_box(d, first + done, count - done, sizes);
        hid_t memory = H5Screate_simple(d->stored.ndim, sizes, NULL);
        ok = H5Dread(d->dataset, d->memory_type, memory, d->space, H5P_DEFAULT,
                     out + done * (self->is_complex ? 2 : 1)) >= 0 ||
             cv_dataset_refuse(d, true, "cannot be read", err);
        H5Sclose(memory);
    }
    pthread_mutex_unlock(&lock);
    return ok;
}

static void hdf5_close(cv_array *self)
{
    const cv_dataset *d = (const cv_dataset *)self;
    const hid_t handles[] = {d->memory_type, d->type, d->space, d->dataset, d->file};
    enter();
    for (int i = 0; i < CV_COUNT(handles); i++)
        if (handles[i] > 0)
            H5Idec_ref(handles[i]);
    pthread_mutex_unlock(&lock);
}

static bool name_number(hid_t type, cv_array *array)
{
    H5T_class_t kind = H5Tget_class(type);
    const char *name = kind == H5T_FLOAT                   ? "float"
                       : kind == H5T_ENUM                  ? "enum"
                       : H5Tget_sign(type) == H5T_SGN_NONE ? "uint"
                                                           : "int";
    snprintf(array->element, sizeof array->element, "%s%s%d", array->is_complex ? "complex " : "", name,
             (int)(H5Tget_size(type) & 63) * 8);
    return (kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM) && H5Tget_size(type) <= 16 &&
           H5Tget_precision(type) <= 8 * H5Tget_size(type);
}

static bool describe_complex(cv_dataset *d)
{
    static const char *const pairs[][2] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}};
    if (H5Tget_nmembers(d->type) != 2)
        return false;
    char *names[] = {H5Tget_member_name(d->type, 0), H5Tget_member_name(d->type, 1)};
    int real = -1;
    for (int i = 0; names[0] && names[1] && i < 2 * CV_COUNT(pairs); i++)
        if (strcasecmp(names[i % 2], pairs[i / 2][0]) == 0 && strcasecmp(names[1 - i % 2], pairs[i / 2][1]) == 0)
            real = i % 2;
    bool ok = d->base.is_complex = real >= 0;
    d->memory_type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(float));
    for (int i = 0; i < 2; i++) {
        hid_t part = H5Tget_member_type(d->type, i);
        ok = ok && name_number(part, &d->base) &&
             H5Tinsert(d->memory_type, names[i], i == real ? 0 : sizeof(float), H5T_NATIVE_FLOAT) >= 0;
        H5Tclose(part);
        H5free_memory(names[i]);
    }
    return ok;
}

/* Compressed chunks are decoded a band at a time, so that each is decoded once. So are chunks that cut a row into many
 * short stretches. */
static void choose_piece(cv_dataset *d)
{
    enum { LEAST_BYTES = 1 << 20, MOST_BYTES = 128 << 20, MOST_STRETCHES = 4 };
    hsize_t chunk[CV_MAX_AXES] = {0};
    hid_t creation = H5Dget_create_plist(d->dataset);
    if (H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, CV_MAX_AXES, chunk) > 0 &&
        cv_shape_count(d->stored)) {
        int64_t row = cv_shape_count(cv_shape_without(d->stored, 0)),
                band = row * cv_max(1, cv_min((int64_t)chunk[0], d->stored.dim[0])), stretches = 1;
        int64_t element = d->base.is_complex ? 8 : 4;
        for (int axis = 1; axis < d->stored.ndim; axis++)
            stretches *= cv_ceil_div(d->stored.dim[axis], cv_max(1, (int64_t)chunk[axis]));
        if (H5Pget_nfilters(creation) > 0 || stretches > MOST_STRETCHES)
            d->base.piece = cv_min(cv_round_up(LEAST_BYTES / element, band), MOST_BYTES / element);
    }
    H5Pclose(creation);
}

/* Unwritten chunks read as zeros, so a small file can claim any size. Deflate packs by at most 1032 to 1. */
static bool is_backed(const cv_dataset *d)
{
    hid_t creation = H5Dget_create_plist(d->dataset);
    bool is_elsewhere = H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0;
    H5Pclose(creation);
    return is_elsewhere || (double)cv_shape_count(d->stored) * (double)H5Tget_size(d->type) <=
                               1100 * (double)H5Dget_storage_size(d->dataset) + (1 << 24);
}

static bool open_dataset(cv_dataset *d, const char *key, cv_error *err)
{
    char *path = cv_arena_format(&d->base.arena, err, "%s", key);
    d->key = cv_arena_format(&d->base.arena, err, "'%s'", key);
    if (!path || !d->key)
        return false;
    for (char *dot = path; d->is_matlab && (dot = strchr(dot, '.'));)
        *dot = '/';
    d->dataset = H5Oopen(d->file, path, H5P_DEFAULT);
    if (d->dataset < 0)
        return cv_dataset_refuse(d, true, "cannot be opened", err);
    if (H5Iget_type(d->dataset) != H5I_DATASET)
        return cv_dataset_refuse(d, false, "is a group, a struct or a sparse matrix, not a full array", err);
    d->space = H5Dget_space(d->dataset);
    d->type = H5Dget_type(d->dataset);
    hsize_t sizes[H5S_MAX_RANK];
    cv_shape shape = {H5Sget_simple_extent_dims(d->space, sizes, NULL)};
    if (shape.ndim < 0 || shape.ndim > CV_MAX_AXES || H5Sget_simple_extent_type(d->space) == H5S_NULL)
        return cv_dataset_refuse(d, false, "has no shape, or too many axes", err);
    d->stored = shape;
    bool is_empty = d->is_matlab && H5Aexists(d->dataset, "MATLAB_empty") > 0; /* it then holds its sizes */
    for (int i = 0; i < shape.ndim; i++)
        shape.dim[d->is_matlab ? shape.ndim - 1 - i : i] = d->stored.dim[i] = is_empty ? 0 : (int64_t)sizes[i];
    return cv_array_set_shape(&d->base, shape, d->is_matlab, err) &&
           (is_backed(d) ||
            cv_dataset_refuse(d, false, "claims far more than the file holds; it was not written in full", err));
}

static bool describe(cv_dataset *d, cv_error *err)
{
    cv_short_text matlab = d->is_matlab ? cv_matlab_class(d->dataset) : (cv_short_text){""};
    H5T_class_t kind = H5Tget_class(d->type);
    if (d->is_matlab && H5Aexists(d->dataset, "MATLAB_object_decode") > 0)
        return cv_dataset_refuse(
            d, false, "is a MATLAB object, such as a string, categorical or table; save it after cellstr or double",
            err);
    if (kind == H5T_STRING || cv_equal(matlab.text, "char") || (d->is_matlab && kind == H5T_REFERENCE))
        return cv_dataset_read_texts(d, err);
    if (kind != H5T_COMPOUND)
        d->memory_type = H5Tcopy(H5T_NATIVE_FLOAT);
    if (kind == H5T_COMPOUND ? !describe_complex(d) : !name_number(d->type, &d->base))
        return cv_dataset_refuse(
            d, false,
            "holds records or lists; those that can be read are complex numbers as {r, i}, {re, im} or {real, imag}",
            err);
    choose_piece(d);
    return true;
}

static cv_array *hdf5_open(const cv_input *input, cv_error *err)
{
    cv_dataset *d = cv_array_create(input, sizeof *d, err);
    if (!d)
        return NULL;
    d->base.read = hdf5_read;
    d->base.close = hdf5_close;
    d->base.library_bytes = OPEN_FILE_BYTES;
    enter();
    bool ok = open_file(d, input, err) && open_dataset(d, input->request.key, err) && describe(d, err);
    if (ok && !d->base.is_held && cv_dataset_find_layout(d, input->size, &d->layout))
        d->base.layout = &d->layout;
    pthread_mutex_unlock(&lock);
    if (d->is_matlab)
        d->base.format = "MAT v7.3";
    return cv_array_unless_failed(&d->base, ok);
}

CV_MODULE_FORMAT = {.list = hdf5_list, .open = hdf5_open};
