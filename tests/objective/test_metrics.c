/* Metrics are those of the whole split. The model is the identity, so x holds the scores. */
#include "objective/metric.h"
#include "objective/registry.h"
#include "support/lab.h"
#include "support/specs.h"

/* What `eval` prints for x.npy and y.npy. */
static const char *evaluate(const char *loss, const char *options)
{
    write_spec("val: {x: x.npy, y: y.npy}", "identity", text_of("loss: %s", loss));
    return run("eval spec.yaml --json %s", options).out;
}

static double loss_of(const char *loss, const char *options)
{
    return number_field(evaluate(loss, options), "loss");
}

static double class_metric(const char *metric, const char *options)
{
    return number_field(evaluate("cross_entropy", text_of("metrics=%s %s", metric, options)), metric);
}

static const int rank_counts[] = {2, 3, 8};

TEST_CASES(nothing_is_padded_repeated_or_dropped, rank_counts)
{
    write_reals("x.npy", "(5, 2)", 1, 0, 0, 1, 0, 1, 1, 0, 1, 0);
    write_reals("y.npy", "(5, 1)", 1, 1, 1, 0, 0);

    const char *metrics = evaluate("cross_entropy", text_of("metrics=accuracy data.drop_last=true --ranks %d", given));

    assert_near(number_field(metrics, "accuracy"), 0.8, 0);
    assert_near(number_field(metrics, "samples"), 5, 0);
}

TEST(the_loss_is_a_mean_over_samples_and_not_over_batches)
{
    write_reals("x.npy", "(5,)", 1, 1, 1, 1, sqrtf(6));
    write_reals("y.npy", "(5,)", 0, 0, 0, 0, 0);

    assert_near(loss_of("mse", "data.batch_size=4"), (4 + 6) / 5.0, 1e-6);
}

/* Three pixels. The first two give their labels the probabilities 1/2 and 1/4, and the third is ignored. */
static void write_pixels_with_one_ignored(void)
{
    write_reals("x.npy", "(1, 2, 3)", 0, logf(3), 5, 0, 0, -5);
    write_reals("y.npy", "(1, 3)", 0, 1, -100);
}

TEST(weighted_labels_count_as_in_pytorch)
{
    write_pixels_with_one_ignored();

    assert_near(loss_of("{type: cross_entropy, weight: [1, 3]}", ""), (log(2) + 3 * log(4)) / 4, 1e-6);
}

TEST(smoothed_labels_count_as_in_pytorch)
{
    write_pixels_with_one_ignored();

    double first = log(2);
    double second = (log(4) + log(4.0 / 3)) / 2;
    assert_near(loss_of("{type: cross_entropy, label_smoothing: 1}", ""), (first + second) / 2, 1e-6);
}

TEST(ignored_labels_count_in_no_metric)
{
    write_pixels_with_one_ignored();

    assert_near(class_metric("accuracy", ""), 0.5, 0);
    assert_near(class_metric("auroc", ""), 0, 0);
}

typedef struct {
    float scores[4][2];
    float labels[4];
} four_samples;

/* Of the four pairs of a positive and a negative sample, three are in the right order and one is tied. */
static const four_samples positives_first = {
    .scores = {{0, 0.5f}, {0, 0.9f}, {0, 0.2f}, {0, 0.5f}},
    .labels = {1, 1, 0, 0},
};
static const four_samples negatives_first = {
    .scores = {{0, 0.2f}, {0, 0.5f}, {0, 0.5f}, {0, 0.9f}},
    .labels = {0, 0, 1, 1},
};

static const struct {
    const char *name;
    const four_samples *samples;
    int batch_size;
} ties[] = {
    {.name = "negatives first, in two batches", .samples = &negatives_first, .batch_size = 2},
    {.name = "positives first, in two batches", .samples = &positives_first, .batch_size = 2},
    {.name = "negatives first, in one batch", .samples = &negatives_first, .batch_size = 4},
    {.name = "positives first, in one batch", .samples = &positives_first, .batch_size = 4},
};

TEST_NAMED_CASES(auroc_counts_a_tie_as_half_in_any_order_and_batching, ties)
{
    write_array("x.npy", "<f4", "(4, 2)", given.samples->scores);
    write_array("y.npy", "<f4", "(4,)", given.samples->labels);

    double area = class_metric("auroc", text_of("data.batch_size=%d --ranks 3", given.batch_size));

    assert_near(area, 3.5 / 4, 0);
}

TEST(auroc_of_one_class_is_undefined)
{
    write_reals("x.npy", "(2, 2)", 0, 1, 0, 2);
    write_reals("y.npy", "(2,)", 1, 1);

    ck_assert_str_eq(field(evaluate("cross_entropy", "metrics=auroc"), "auroc"), "null");
    assert_contains(run("eval spec.yaml metrics=auroc").out, "undefined");
}

TEST(auroc_of_many_classes_is_the_mean_of_each_against_the_rest)
{
    write_reals("x.npy", "(3, 3)", 90, 0, 0, 80, 0, 0, 0, 0, 1);
    write_reals("y.npy", "(3,)", 0, 1, 2);

    assert_near(class_metric("auroc", ""), (1 + 0.5 + 1) / 3, 1e-8);
}

enum { SAMPLES = 60, MOST_CLASSES = 9, HIGHEST_SCORE = 3 };

typedef struct {
    int classes;
    float scores[SAMPLES * MOST_CLASSES]; /* whole numbers, so that many tie */
    float labels[SAMPLES];
} scored_samples;

/* 1 / sum of exp(score of j - score of k). Adding in order of size leaves ties exact. */
static double probability(const scored_samples *all, int sample, int k)
{
    const float *scores = &all->scores[(size_t)sample * all->classes];

    double sum = 0;
    for (int lead = -HIGHEST_SCORE; lead <= HIGHEST_SCORE; lead++)
        for (int j = 0; j < all->classes; j++)
            if (scores[j] - scores[k] == (float)lead)
                sum += exp(lead);
    return 1 / sum;
}

/* How often a member of class k has a higher probability of k than another sample has. */
static double share_of_pairs_in_order(const scored_samples *all, int k)
{
    double wins = 0;
    int pairs = 0;
    for (int member = 0; member < SAMPLES; member++)
        for (int other = 0; other < SAMPLES; other++) {
            if (all->labels[member] != (float)k || all->labels[other] == (float)k)
                continue;

            double members = probability(all, member, k);
            double others = probability(all, other, k);
            if (members > others)
                wins += 1;
            if (members == others)
                wins += 0.5;
            pairs++;
        }
    return wins / pairs;
}

TEST_EACH(auroc_agrees_with_comparing_every_pair, 8)
{
    scored_samples all = {.classes = draw_between(3, MOST_CLASSES)};
    int present_classes = all.classes - 1; /* the last never occurs */
    for (int k = 0; k < SAMPLES * all.classes; k++)
        all.scores[k] = (float)draw_between(0, HIGHEST_SCORE);
    for (int sample = 0; sample < SAMPLES; sample++)
        all.labels[sample] = (float)(sample % present_classes);
    write_array("x.npy", "<f4", text_of("(%d, %d)", SAMPLES, all.classes), all.scores);
    write_array("y.npy", "<f4", text_of("(%d,)", SAMPLES), all.labels);

    double area = class_metric("auroc", "");

    double sum = 0;
    for (int k = 0; k < present_classes; k++)
        sum += share_of_pairs_in_order(&all, k);
    assert_near(area, sum / present_classes, 1e-8);
}

static int heartbeats;

static bool count_heartbeat(cv_transport *self, cv_message *sends, int send_count, cv_message *receives,
                            int receive_count, cv_error *err)
{
    heartbeats++;
    return true;
}

TEST(a_rank_busy_with_auroc_still_has_a_heartbeat)
{
    cv_scores scores = {.samples = 2000, .classes = 1000, .pixels = 1, .ignored_label = -1};
    scores.scores = scratch(scores.samples * scores.classes * sizeof(float));
    scores.labels = scratch(scores.samples * sizeof(float));
    for (int64_t k = 0; k < scores.samples; k++)
        scores.labels[k] = (float)(k % scores.classes);
    cv_transport counter = {.exchange = count_heartbeat};

    cv_error err = {0};
    double area = 0;
    const cv_metric_def *auroc = (const cv_metric_def *)cv_registry_find(&cv_metrics, "auroc");
    assert_ok(auroc->from_scores(&scores, &counter, &area, &err), err);

    assert_near(area, 0.5, 0);
    ck_assert_int_ge(heartbeats, 5);
}
