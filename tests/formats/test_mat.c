/* MATLAB's files, as matio writes them. */
#include "formats/bursts.h"
#include "support/lab.h"

#include <matio.h>

static void add_variable(mat_t *file, matvar_t *variable, enum matio_compression compression)
{
    ck_assert_int_eq(Mat_VarWrite(file, variable, compression), 0);
    Mat_VarFree(variable);
}

/* s.echoes, with a burst in each column. */
static matvar_t *struct_of_bursts(const float *x)
{
    double *real = scratch(BURST_NUMBERS * sizeof(double));
    double *imaginary = scratch(BURST_NUMBERS * sizeof(double));
    for (size_t k = 0; k < BURST_NUMBERS; k++) {
        real[k] = x[2 * k];
        imaginary[k] = x[2 * k + 1];
    }

    size_t sizes[] = {BURST_LENGTH, BURSTS};
    mat_complex_split_t parts = {.Re = real, .Im = imaginary};
    matvar_t *echoes = Mat_VarCreate("echoes", MAT_C_DOUBLE, MAT_T_DOUBLE, 2, sizes, &parts, MAT_F_COMPLEX);

    matvar_t *fields[] = {echoes, NULL};
    return Mat_VarCreate("s", MAT_C_STRUCT, MAT_T_STRUCT, 2, (size_t[]){1, 1}, fields, 0);
}

/* "ca", "cb" and "cc" in turn. */
static matvar_t *cells_of_labels(void)
{
    matvar_t *cells = Mat_VarCreate("labels", MAT_C_CELL, MAT_T_CELL, 2, (size_t[]){1, BURSTS}, NULL, 0);
    for (int burst = 0; burst < BURSTS; burst++) {
        uint16_t letters[] = {'c', 'a' + burst % BURST_CLASSES};
        matvar_t *label = Mat_VarCreate(NULL, MAT_C_CHAR, MAT_T_UINT16, 2, (size_t[]){1, 2}, letters, 0);
        Mat_VarSetCell(cells, burst, label);
    }
    return cells;
}

static const struct {
    const char *name;
    enum mat_ft version;
    enum matio_compression compression;
} versions[] = {
    {.name = "5", .version = MAT_FT_MAT5, .compression = MAT_COMPRESSION_NONE},
    {.name = "5, compressed", .version = MAT_FT_MAT5, .compression = MAT_COMPRESSION_ZLIB},
    {.name = "7.3", .version = MAT_FT_MAT73, .compression = MAT_COMPRESSION_ZLIB},
};

TEST_NAMED_CASES(fields_and_cells_of_text_train_as_npy_does, versions)
{
    const char *split = "{files: a.mat, x: {key: s.echoes, sample_axis: -1}, y: labels}";
    mat_t *file = Mat_CreateVer("a.mat", NULL, given.version);
    add_variable(file, struct_of_bursts(write_bursts()), given.compression);
    add_variable(file, cells_of_labels(), given.compression);
    Mat_Close(file);

    assert_trains_as_npy(split, "global");
    assert_trains_as_npy(split, "by_file");
    assert_contains(run("inspect a.mat").out, "key: s.echoes, sample_axis: -1}");
}

/* An array of zeros, but for `value` in one element of every `period`. */
typedef struct {
    const char *name;
    int ndim;
    size_t sizes[3];
    double value;
    int period;
} comb;

static void write_combs(comb *combs, int count)
{
    enum { MOST_ELEMENTS = 256 };

    mat_t *file = Mat_CreateVer("a.mat", NULL, MAT_FT_MAT5);
    for (comb *c = combs; c < combs + count; c++) {
        double values[MOST_ELEMENTS] = {0};
        for (int k = 0; k < MOST_ELEMENTS; k += c->period)
            values[k] = c->value;

        matvar_t *variable = Mat_VarCreate(c->name, MAT_C_DOUBLE, MAT_T_DOUBLE, c->ndim, c->sizes, values, 0);
        add_variable(file, variable, MAT_COMPRESSION_NONE);
    }
    Mat_Close(file);
}

TEST(the_suggestion_pairs_images_and_names_what_it_leaves)
{
    comb arrays[] = {
        {.name = "image", .ndim = 3, .sizes = {6, 4, 4}, .value = 0.5, .period = 3},
        {.name = "mask", .ndim = 3, .sizes = {6, 4, 4}, .value = 1, .period = 2},
        {.name = "kspace", .ndim = 3, .sizes = {6, 4, 4}, .value = 0.5, .period = 5},
        {.name = "rate", .ndim = 2, .sizes = {1, 1}, .value = 1e6, .period = 1},
    };
    write_combs(arrays, CV_COUNT(arrays));

    assert_contains(run("inspect a.mat").out, "x: {files: a.mat, key: kspace}\n"
                                              "    y: {files: a.mat, key: image}\n"
                                              "    # not used: mask, rate\n");
}

TEST(the_suggestion_finds_one_hot_columns)
{
    comb arrays[] = {
        {.name = "echo", .ndim = 2, .sizes = {8, 10}, .value = 0.5, .period = 3},
        {.name = "t", .ndim = 2, .sizes = {3, 10}, .value = 1, .period = 3},
    };
    write_combs(arrays, CV_COUNT(arrays));

    const char *spec = run("init a.mat").out;

    assert_contains(spec, "key: t, sample_axis: -1}");
    assert_contains(spec, "out_features: 3}");
}

TEST(labels_alone_suggest_nothing)
{
    write_combs(&(comb){.name = "labels", .ndim = 2, .sizes = {1, 10}, .value = 1, .period = 3}, 1);

    assert_contains(refusal("init a.mat"), "no array that could be samples");
}

static const struct {
    const char *name;
    enum mat_ft version;
    enum matio_compression compression;
    long checked_byte; /* which the rest of the file must agree with; from the end, if it is negative */
} layouts[] = {
    {.name = "version 4, by its first size", .version = MAT_FT_MAT4, .checked_byte = 4},
    {.name = "version 5, by its first size", .version = MAT_FT_MAT5, .checked_byte = 160},
    {
        .name = "compressed, by zlib's sum",
        .version = MAT_FT_MAT5,
        .compression = MAT_COMPRESSION_ZLIB,
        .checked_byte = -1,
    },
};

TEST_NAMED_CASES(a_cut_or_inconsistent_file_is_refused, layouts)
{
    double columns[] = {1, 2, 3, 4};
    mat_t *file = Mat_CreateVer("a.mat", NULL, given.version);
    matvar_t *matrix = Mat_VarCreate("a", MAT_C_DOUBLE, MAT_T_DOUBLE, 2, (size_t[]){2, 2}, columns, 0);
    add_variable(file, matrix, given.compression);
    Mat_Close(file);
    ck_assert_str_eq(converted("a.mat"), "(2, 2) 1 3 2 4");

    shell("cp a.mat cut.mat && cp a.mat odd.mat");
    cut_file("cut.mat", 3);
    flip_bit("odd.mat", given.checked_byte);

    assert_contains(refusal("convert cut.mat b.npy"), "cut.mat: the MAT file is cut short");
    assert_contains(refusal("convert odd.mat b.npy"), "damaged");
}
