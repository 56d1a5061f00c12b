/* Figures are those of the whole split. The model is the identity, so x holds the scores. */
#include "support/lab.h"
#include "train/metrics.h"

static double measure(const char *loss, const char *figure, const char *options)
{
    write_file("spec.yaml",
               text_of("{data: {val: {x: x.npy, y: y.npy}}, model: {layers: [identity]}, loss: %s}", loss));
    const char *value = field(run("eval spec.yaml --json %s", options).out, figure);
    return cv_equal(value, "null") ? NAN : number_of(value);
}

TEST_EACH(nothing_is_padded_repeated_or_dropped, 3)
{
    write_reals("x.npy", "(5, 2)", 1, 0, 0, 1, 0, 1, 1, 0, 1, 0);
    write_reals("y.npy", "(5, 1)", 1, 1, 1, 0, 0);
    const char *options = text_of("metrics=accuracy data.drop_last=true --ranks %d", (int[]){2, 3, 8}[i]);
    assert_near(measure("cross_entropy", "accuracy", options), 0.8, 0);
    assert_near(measure("cross_entropy", "samples", options), 5, 0);
}

TEST(the_loss_is_a_mean_over_samples_and_not_over_batches)
{
    write_reals("x.npy", "(5,)", 1, 1, 1, 1, sqrtf(6));
    write_reals("y.npy", "(5,)", 0, 0, 0, 0, 0);
    assert_near(measure("mse", "loss", "data.batch_size=4"), 2, 1e-6);
}

TEST(ignored_and_weighted_labels_count_as_in_pytorch)
{
    write_reals("x.npy", "(1, 2, 3)", 0, logf(3), 5, 0, 0, -5);
    write_reals("y.npy", "(1, 3)", 0, 1, -100);
    assert_near(measure("{type: cross_entropy, weight: [1, 3]}", "loss", ""), (log(2) + 3 * log(4)) / 4, 1e-6);
    assert_near(measure("{type: cross_entropy, label_smoothing: 1}", "loss", ""), (log(2) + log(4) - log(3) / 2) / 2,
                1e-6);
    assert_near(measure("cross_entropy", "accuracy", "metrics=accuracy"), 0.5, 0);
    assert_near(measure("cross_entropy", "auroc", "metrics=auroc"), 0, 0);
}

TEST_EACH(auroc_counts_a_tie_as_half_in_any_order_and_batching, 4)
{
    if (i % 2) {
        write_reals("x.npy", "(4, 2)", 0, 0.5f, 0, 0.9f, 0, 0.2f, 0, 0.5f);
        write_reals("y.npy", "(4,)", 1, 1, 0, 0);
    } else {
        write_reals("x.npy", "(4, 2)", 0, 0.2f, 0, 0.5f, 0, 0.5f, 0, 0.9f);
        write_reals("y.npy", "(4,)", 0, 0, 1, 1);
    }
    assert_near(measure("cross_entropy", "auroc", text_of("metrics=auroc data.batch_size=%d --ranks 3", i < 2 ? 2 : 4)),
                0.875, 0);
}

TEST(auroc_of_one_class_is_undefined)
{
    write_reals("x.npy", "(2, 2)", 0, 1, 0, 2);
    write_reals("y.npy", "(2,)", 1, 1);
    ck_assert(isnan(measure("cross_entropy", "auroc", "metrics=auroc")));
    assert_contains(run("eval spec.yaml metrics=auroc").out, "undefined");
}

TEST(auroc_of_many_classes_is_the_mean_of_each_against_the_rest)
{
    write_reals("x.npy", "(3, 3)", 90, 0, 0, 80, 0, 0, 0, 0, 1);
    write_reals("y.npy", "(3,)", 0, 1, 2);
    assert_near(measure("cross_entropy", "auroc", "metrics=auroc"), (1 + 0.5 + 1) / 3, 1e-8);
}

/* The probability of class k, from scores that are small whole numbers. Adding in order of size keeps ties exact. */
static double probability(const float *scores, int classes, int k)
{
    double sum = 0;
    for (int other = -3; other <= 3; other++)
        for (int j = 0; j < classes; j++)
            if (scores[j] - scores[k] == (float)other)
                sum += exp(other);
    return 1 / sum;
}

TEST_EACH(auroc_agrees_with_comparing_every_pair, 8)
{
    enum { SAMPLES = 60, MOST_CLASSES = 9 };
    int classes = draw_between(3, MOST_CLASSES);
    float scores[SAMPLES * MOST_CLASSES] = {0}, labels[SAMPLES];
    for (int k = 0; k < SAMPLES * classes; k++)
        scores[k] = (float)draw_between(0, 3);
    for (int k = 0; k < SAMPLES; k++)
        labels[k] = (float)(k % (classes - 1)); /* the last class never occurs */
    write_npy("x.npy", "<f4", text_of("(%d, %d)", SAMPLES, classes), scores, sizeof(float) * SAMPLES * classes);
    write_npy("y.npy", "<f4", text_of("(%d,)", SAMPLES), labels, sizeof labels);

    double sum = 0;
    for (int k = 0; k < classes - 1; k++) {
        double wins = 0, pairs = 0;
        for (int member = 0; member < SAMPLES; member++)
            for (int other = 0; other < SAMPLES; other++) {
                if (labels[member] != (float)k || labels[other] == (float)k)
                    continue;
                double a = probability(&scores[member * classes], classes, k);
                double b = probability(&scores[other * classes], classes, k);
                wins += (a > b) + 0.5 * (a == b);
                pairs++;
            }
        sum += wins / pairs;
    }

    assert_near(measure("cross_entropy", "auroc", "metrics=auroc"), sum / (classes - 1), 1e-8);
}

static int heartbeats;

static bool count_heartbeat(cv_transport *self, cv_message *sends, int send_count, cv_message *receives,
                            int receive_count, cv_error *err)
{
    heartbeats++;
    return true;
}

TEST(a_rank_busy_with_auroc_keeps_its_heartbeat)
{
    cv_scores scores = {.samples = 2000, .classes = 1000, .pixels = 1, .ignored_label = -1};
    scores.scores = scratch(scores.samples * scores.classes * sizeof(float));
    scores.labels = scratch(scores.samples * sizeof(float));
    for (int64_t k = 0; k < scores.samples; k++)
        scores.labels[k] = (float)(k % scores.classes);

    double area = 0;
    ck_assert(cv_auroc(&scores, &(cv_transport){.exchange = count_heartbeat}, &area, &(cv_error){0}));

    assert_near(area, 0.5, 0);
    ck_assert_int_ge(heartbeats, 5);
}
