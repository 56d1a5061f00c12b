/* Which samples come when. Each sample's x is its own number. */
#include "data/data.h"
#include "math/random.h"
#include "support/lab.h"
#include "yaml/parse.h"

enum { MOST_SAMPLES = 400, NO_LIMIT = -1 };

typedef struct {
    cv_arena arena;
    json_t *catalogue;
    cv_split splits[CV_SPLIT_COUNT];
    int samples;
} numbered_data;

/* Returns how many samples the files hold. */
static int write_numbered_files(const int *sizes, int count)
{
    int samples = 0;
    for (int file = 0; file < count; file++) {
        float numbers[MOST_SAMPLES];
        for (int row = 0; row < sizes[file]; row++)
            numbers[row] = (float)(samples + row);

        write_array(text_of("n%d.npy", file), "<f4", text_of("(%d,)", sizes[file]), numbers);
        samples += sizes[file];
    }
    return samples;
}

/* `other_splits` is YAML that goes beside the training split. */
static numbered_data open_numbered(const int *sizes, int count, const char *other_splits)
{
    static const cv_origin origin = {.name = "data", .folder = "."};
    numbered_data data = {.samples = write_numbered_files(sizes, count)};
    cv_error err = {0};

    const char *text = text_of("{train: {x: n*.npy}, %s}", other_splits);
    cv_yaml *spec = cv_yaml_parse(&data.arena, text, strlen(text), &origin, &err);
    assert_ok(cv_data_resolve(&data.arena, spec, &err), err);

    data.catalogue = cv_data_catalogue(spec, &(cv_catalogue_request){.wanted = 7}, &err);
    assert_ok(data.catalogue, err);
    assert_ok(cv_data_open(data.splits, spec, data.catalogue, &data.arena, &err), err);
    return data;
}

static void close_numbered(numbered_data *data)
{
    json_decref(data->catalogue);
    cv_arena_free(&data->arena);
}

/* An epoch from one of its batches on, as "0 1 2|3 4|", with a bar after each batch. */
static const char *order_of(const cv_split *split, cv_sampling sampling, int epoch, int first_batch)
{
    cv_error err = {0};
    cv_loader *loader = cv_loader_create(split, &sampling, 0, sampling.slices, &err);
    int64_t batches = cv_loader_seek(loader, epoch, first_batch);
    int64_t slice_stride = cv_sampling_max_rows(&sampling, split);

    char *text = scratch(MOST_SAMPLES * sizeof "999 ");
    char *end = text;
    for (int64_t index = first_batch; index < batches; index++) {
        const cv_batch *batch = cv_loader_next(loader, &err);
        assert_ok(batch, err);

        for (int slice = 0; slice < sampling.slices; slice++)
            for (int64_t row = 0; row < batch->rows[slice]; row++)
                end += sprintf(end, "%d ", (int)batch->values[CV_X][slice * slice_stride + row]);
        end[-1] = '|';
    }

    cv_loader_free(loader);
    return text;
}

TEST(a_slice_whose_files_run_out_gives_nothing_and_the_other_goes_on)
{
    numbered_data data = open_numbered((int[]){10, 20}, 2, "");
    cv_sampling sampling = {.batch_size = 10, .limit = NO_LIMIT, .slices = 2, .by_file = true};

    const char *order = order_of(&data.splits[CV_TRAIN], sampling, 0, 0);

    ck_assert_str_eq(order, "0 1 2 3 4 10 11 12 13 14|5 6 7 8 9 15 16 17 18 19|20 21 22 23 24|25 26 27 28 29|");
    close_numbered(&data);
}

TEST(drop_last_ends_the_epoch_when_a_slice_runs_out)
{
    numbered_data data = open_numbered((int[]){10, 20}, 2, "");
    cv_sampling sampling = {.batch_size = 10, .limit = NO_LIMIT, .slices = 2, .by_file = true, .drop_last = true};

    const char *from_second_batch = order_of(&data.splits[CV_TRAIN], sampling, 0, 1);

    ck_assert_str_eq(from_second_batch, "5 6 7 8 9 15 16 17 18 19|");
    close_numbered(&data);
}

TEST(files_follow_in_natural_order_and_the_last_batch_is_short)
{
    const int sizes[] = {1, 0, 1, 1, 1, 1, 1, 1, 1, 0, 2};
    numbered_data data = open_numbered(sizes, CV_COUNT(sizes), "");
    cv_sampling sampling = {.batch_size = 4, .limit = NO_LIMIT, .slices = 3};

    const char *order = order_of(&data.splits[CV_TRAIN], sampling, 0, 0);

    ck_assert_str_eq(order, "0 1 2 3|4 5 6 7|8 9|");
    close_numbered(&data);
}

static const struct {
    const char *name;
    bool by_file;
    int slices_with_same_order; /* as one slice has */
} shardings[] = {
    {.name = "global", .slices_with_same_order = 5},
    {.name = "by file", .by_file = true, .slices_with_same_order = 1},
};

TEST_NAMED_CASES(each_seed_and_epoch_has_an_order_of_its_own, shardings)
{
    enum { SEEDS = 2, EPOCHS = 3 };
    numbered_data data = open_numbered((int[]){100}, 1, "");
    const cv_split *split = &data.splits[CV_TRAIN];
    cv_sampling sampling = {
        .batch_size = 16,
        .shuffle_buffer = 32,
        .limit = NO_LIMIT,
        .shuffle = true,
        .by_file = given.by_file,
    };

    const char *orders[SEEDS * EPOCHS];
    int count = 0;
    for (sampling.seed = 1; sampling.seed <= SEEDS; sampling.seed++)
        for (int epoch = 0; epoch < EPOCHS; epoch++) {
            sampling.slices = 1;
            const char *order = order_of(split, sampling, epoch, 0);
            sampling.slices = given.slices_with_same_order;
            ck_assert_str_eq(order_of(split, sampling, epoch, 0), order);

            for (int earlier = 0; earlier < count; earlier++)
                ck_assert_str_ne(order, orders[earlier]);
            orders[count++] = order;
        }

    close_numbered(&data);
}

TEST(a_permutation_favours_no_place)
{
    enum { PLACES = 5, EPOCHS = 10000, EXPECTED = EPOCHS / PLACES, FOUR_DEVIATIONS = 160 };

    int counts[PLACES][PLACES] = {0};
    for (uint64_t epoch = 0; epoch < EPOCHS; epoch++)
        for (int from = 0; from < PLACES; from++) {
            int64_t to = cv_random_permute(&(cv_random){.epoch = epoch}, from, PLACES);
            counts[from][to]++;
        }

    for (int from = 0; from < PLACES; from++)
        for (int to = 0; to < PLACES; to++)
            assert_near(counts[from][to], EXPECTED, FOUR_DEVIATIONS);
}

/* The first file has enough for every split, and a quarter of the others are empty. */
static numbered_data open_drawn_files(const char *other_splits)
{
    enum { MOST_FILES = 12, MOST_ROWS = 30 };

    int count = draw_between(1, MOST_FILES);
    int sizes[MOST_FILES] = {draw_between(8, MOST_ROWS)};
    for (int file = 1; file < count; file++) {
        bool is_empty = draw_between(0, 3) == 0;
        sizes[file] = is_empty ? 0 : draw_between(1, MOST_ROWS);
    }
    return open_numbered(sizes, count, other_splits);
}

static cv_sampling draw_sampling(bool by_file)
{
    cv_sampling sampling = {.limit = NO_LIMIT, .by_file = by_file};
    sampling.seed = draw_between(0, 99);
    sampling.batch_size = draw_between(1, 20);
    sampling.shuffle_buffer = draw_between(1, 25);
    sampling.slices = draw_between(1, (int)sampling.batch_size);
    sampling.shuffle = draw_between(0, 4) > 0;
    return sampling;
}

static void assert_each_sample_once(const char *order, int samples)
{
    int times[MOST_SAMPLES] = {0};
    const char *digits = "0123456789";
    for (char *at = strpbrk(order, digits); at; at = strpbrk(at, digits))
        times[strtol(at, &at, 10)]++;

    for (int sample = 0; sample < samples; sample++)
        assert_near(times[sample], 1, 0);
}

/* Tries every third batch, from a drawn one on. */
static void assert_seeking_gives_the_rest(const cv_split *split, cv_sampling sampling, int epoch, const char *order)
{
    int next_to_try = draw_between(1, 3);

    const char *rest = order;
    for (int batch = 1; *rest; batch++) {
        rest = strchr(rest, '|') + 1;
        if (batch == next_to_try) {
            ck_assert_str_eq(order_of(split, sampling, epoch, batch), rest);
            next_to_try += 3;
        }
    }
}

enum { SOME_EPOCH = 3 };

TEST_REPEATED_CASES(every_sample_comes_once_and_seeking_gives_the_rest, shardings, 33)
{
    numbered_data data = open_drawn_files("");
    cv_sampling sampling = draw_sampling(given.by_file);

    const char *order = order_of(&data.splits[CV_TRAIN], sampling, SOME_EPOCH, 0);

    assert_each_sample_once(order, data.samples);
    assert_seeking_gives_the_rest(&data.splits[CV_TRAIN], sampling, SOME_EPOCH, order);
    close_numbered(&data);
}

TEST_REPEATED_CASES(drawn_splits_share_the_samples_out, shardings, 17)
{
    numbered_data data = open_drawn_files("val: {from: train, fraction: 0.25}, test: {from: train, fraction: 0.125}");
    cv_sampling sampling = draw_sampling(given.by_file);

    const char *train = order_of(&data.splits[CV_TRAIN], sampling, SOME_EPOCH, 0);
    const char *val = order_of(&data.splits[CV_VAL], sampling, 0, 0);
    const char *test = order_of(&data.splits[CV_TEST], sampling, 0, 0);

    ck_assert_int_eq(data.splits[CV_VAL].samples, lround(data.samples * 0.25));
    ck_assert_int_eq(data.splits[CV_TEST].samples, lround(data.samples * 0.125));
    assert_each_sample_once(text_of("%s%s%s", train, val, test), data.samples);
    assert_seeking_gives_the_rest(&data.splits[CV_TRAIN], sampling, SOME_EPOCH, train);
    close_numbered(&data);
}
