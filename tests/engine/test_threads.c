/* How a batch of one large image is parted among many threads. The work is counted, and never timed. */
#include "engine/engine.h"
#include "kernels/cpu.h"
#include "support/lone_rank.h"

enum { THREADS = 64, SIDE = 256 };

static const struct {
    const char *name, *layers;
} models[] = {
    {"convolutions", "{type: conv2d, out_channels: 16, kernel_size: 3, padding: 1}, batch_norm, cardioid,"
                     "{type: conv2d, out_channels: 16, kernel_size: 3, padding: 1}, relu"},
    {"direct and depthwise convolutions", "{type: conv2d, out_channels: 16, kernel_size: 1}, instance_norm,"
                                          "{type: conv2d, out_channels: 16, kernel_size: 3, padding: 1, groups: 16}"},
    {"FFTs and pooling", "{type: conv2d, out_channels: 16, kernel_size: 1}, {type: fft, dims: [-2, -1], norm: ortho},"
                         "{type: avg_pool2d, kernel_size: 2}, {type: upsample, scale_factor: 2}"},
    {"attention", "'reshape(input[:, :64], shape=[2048, 8])', {type: attention, num_heads: 4}"},
};

static const cv_samples samples = {
    .split = "train",
    .parts[CV_X] = {.exists = true, .dtype = CV_C64, .shape = {.ndim = 3, .dim = {1, SIDE, SIDE}}},
    .count = 1,
    .max_rows = 1,
};

static const cv_batch *draw_batch(cv_feed *self, cv_error *err)
{
    static int64_t rows = 1;
    static cv_batch batch = {.rows = &rows, .samples = 1, .room = 1};
    batch.values[CV_X] = draw_normals((size_t)2 * SIDE * SIDE);
    batch.shapes[CV_X] = samples.parts[CV_X].shape;
    return &batch;
}

static const char *spec_of(const char *layers)
{
    return text_of("{data: {train: {x: never-opened.npy}, batch_size: 1}, model: {layers: [%s]},"
                   " loss: {type: mse, target: 1}}",
                   layers);
}

static void take_a_step(const cv_config *config, cv_rank rank)
{
    cv_error err = {0};
    cv_session *session = cv_session_create(config, (cv_constants){0}, rank, 1, &err);
    assert_ok(session, err);
    assert_ok(cv_session_open_training(session, &samples, &err), err);

    assert_ok(cv_session_train_step(session, &(cv_feed){.next = draw_batch}, 1, &err), err);
    cv_session_free(session);
}

TEST_NAMED_CASES(one_sample_gives_each_of_64_threads_a_fair_part, models)
{
    cv_error err = {0};
    const cv_backend_settings settings = {.threads = THREADS, .instruction_set = cv_cpu_instruction_set(&err)};
    if (settings.instruction_set == CV_PORTABLE)
        skip_test("the definitions share no slice");
    cv_rank rank = open_lone_rank_with(&settings);
    atomic_llong work[THREADS] = {0};
    rank.backend->thread_work = work;

    cv_arena arena = {0};
    take_a_step(load_config(&arena, spec_of(given.layers)), rank);

    int64_t total = 0;
    for (int thread = 0; thread < THREADS; thread++)
        total += work[thread];
    ck_assert_int_gt(total, 0);
    for (int thread = 0; thread < THREADS; thread++)
        assert_near((double)work[thread] * THREADS / (double)total, 1, 0.5);

    close_lone_rank(rank);
    cv_arena_free(&arena);
}
