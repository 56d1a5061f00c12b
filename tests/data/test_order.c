/* Which samples come when. Each sample's x is its own number. */
#include "data/data.h"
#include "math/random.h"
#include "support/lab.h"

enum { MOST_SAMPLES = 400 };

typedef struct {
    cv_arena arena;
    json_t *catalogue;
    cv_split splits[CV_SPLIT_COUNT];
    int total;
} numbered;

static numbered open_numbered(const int *sizes, int count, const char *more)
{
    static const cv_origin origin = {"data", "."};
    numbered d = {0};
    cv_error err = {0};
    for (int file = 0; file < count; file++) {
        float values[MOST_SAMPLES];
        for (int row = 0; row < sizes[file]; row++)
            values[row] = (float)d.total++;
        write_npy(text_of("n%d.npy", file), "<f4", text_of("(%d,)", sizes[file]), values, sizes[file] * sizeof(float));
    }
    const char *text = text_of("{train: {x: n*.npy}, %s}", more);
    cv_yaml *data = cv_yaml_parse(&d.arena, text, strlen(text), &origin, &err);
    if (cv_data_resolve(&d.arena, data, &err))
        d.catalogue = cv_data_catalogue(data, 7, NULL, &err);
    ck_assert_msg(d.catalogue && cv_data_open(d.splits, data, d.catalogue, &d.arena, &err), "%s", err.message);
    return d;
}

static void close_numbered(numbered *d)
{
    json_decref(d->catalogue);
    cv_arena_free(&d->arena);
}

/* As "0 1 2|3 4|", with a bar after each batch. Counts each sample in `seen`, if given. */
static const char *visit(const cv_split *split, cv_sampling sampling, int epoch, int first_batch, int *seen)
{
    cv_error err = {0};
    char *text = scratch((size_t)8 * MOST_SAMPLES), *end = text;
    cv_loader *loader = cv_loader_create(split, &sampling, 0, sampling.slices, &err);
    for (int64_t left = cv_loader_seek(loader, epoch, first_batch) - first_batch; left > 0; left--) {
        const cv_batch *batch = cv_loader_next(loader, &err);
        ck_assert_msg(batch, "%s", err.message);
        for (int slice = 0; slice < sampling.slices; slice++)
            for (int64_t row = 0; row < batch->rows[slice]; row++) {
                int sample = (int)batch->values[CV_X][slice * cv_sampling_max_rows(&sampling, split) + row];
                end += sprintf(end, "%d ", sample);
                if (seen)
                    seen[sample]++;
            }
        end[-1] = '|';
    }
    cv_loader_free(loader);
    return text;
}

TEST(a_dry_lane_gives_nothing_and_the_other_goes_on)
{
    numbered d = open_numbered((int[]){10, 20}, 2, "");
    cv_sampling sampling = {.batch_size = 10, .limit = -1, .slices = 2, .by_file = true};
    ck_assert_str_eq(visit(d.splits, sampling, 0, 0, NULL),
                     "0 1 2 3 4 10 11 12 13 14|5 6 7 8 9 15 16 17 18 19|20 21 22 23 24|25 26 27 28 29|");
    sampling.drop_last = true;
    ck_assert_str_eq(visit(d.splits, sampling, 0, 1, NULL), "5 6 7 8 9 15 16 17 18 19|");
    close_numbered(&d);
}

TEST(files_follow_in_natural_order_and_the_last_batch_is_short)
{
    numbered d = open_numbered((int[]){1, 0, 1, 1, 1, 1, 1, 1, 1, 0, 2}, 11, "");
    ck_assert_str_eq(visit(d.splits, (cv_sampling){.batch_size = 4, .limit = -1, .slices = 3}, 0, 0, NULL),
                     "0 1 2 3|4 5 6 7|8 9|");
    close_numbered(&d);
}

TEST_EACH(each_seed_and_epoch_has_its_own_order, 2)
{
    numbered d = open_numbered((int[]){100}, 1, "");
    const char *orders[6];
    for (int k = 0; k < 6; k++) {
        cv_sampling sampling = {1 + k / 3, 16, 32, -1, 1, .shuffle = true, .by_file = i};
        orders[k] = visit(d.splits, sampling, k % 3, 0, NULL);
        for (int earlier = 0; earlier < k; earlier++)
            ck_assert_str_ne(orders[k], orders[earlier]);
        sampling.slices = i ? 1 : 5;
        ck_assert_str_eq(visit(d.splits, sampling, k % 3, 0, NULL), orders[k]);
    }
    close_numbered(&d);
}

TEST(a_permutation_favours_no_place)
{
    int counts[25] = {0};
    for (uint64_t epoch = 0; epoch < 10000; epoch++)
        for (int place = 0; place < 5; place++)
            counts[5 * place + cv_random_permute(&(cv_random){.epoch = epoch}, place, 5)]++;
    for (int k = 0; k < 25; k++)
        assert_near(counts[k], 2000, 160); /* four standard deviations */
}

TEST_EACH(every_sample_comes_once_and_seeking_gives_the_rest, 100)
{
    int sizes[12] = {0}, files = draw_between(1, 12), seen[MOST_SAMPLES] = {0};
    for (int file = 0; file < files; file++)
        sizes[file] = file && draw_between(0, 3) == 0 ? 0 : draw_between(file ? 1 : 8, 30);
    numbered d = open_numbered(sizes, files,
                               i % 3 ? "" : "val: {from: train, fraction: 0.25}, test: {from: train, fraction: 0.125}");
    cv_sampling sampling = {i, draw_between(1, 20), draw_between(1, 25), -1, .shuffle = i % 5, .by_file = i % 2};
    sampling.slices = draw_between(1, (int)sampling.batch_size);
    const char *rest = visit(d.splits, sampling, 3, 0, seen);
    for (int batch = 1; *rest; batch++) {
        rest = strchr(rest, '|') + 1;
        if (batch % 3 == i % 3)
            ck_assert_str_eq(visit(d.splits, sampling, 3, batch, NULL), rest);
    }
    for (int split = CV_VAL; i % 3 == 0 && split <= CV_TEST; split++) {
        ck_assert_int_eq(d.splits[split].samples, lround(d.total * 0.25 / split));
        visit(&d.splits[split], sampling, 0, 0, seen);
    }
    for (int sample = 0; sample < d.total; sample++)
        assert_near(seen[sample], 1, 0);
    close_numbered(&d);
}
