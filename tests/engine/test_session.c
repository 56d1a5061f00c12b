/* A session in the test's own process, on samples that are in memory. The model is y = second first x, of three
 * numbers, and its one sample is x = 1 with the target 10. */
#include "engine/engine.h"
#include "support/lab.h"
#include "support/lone_rank.h"

#include <unistd.h>

static const char spec[] = "data: {train: {x: never-opened.npy, y: never-opened.npy}, batch_size: 1}\n"
                           "model:\n"
                           "  layers:\n"
                           "    - {name: first, type: linear, out_features: 1, bias: false}\n"
                           "    - {name: second, type: linear, out_features: 1, bias: false}\n"
                           "optimizer: {type: sgd, lr: 0.125, momentum: 0.5}\n"
                           "trainer: {max_epochs: 1}\n";

enum { EPOCH_BATCHES = 100 };

static const cv_samples samples = {
    .split = "train",
    .parts[CV_X] = {.exists = true, .dtype = CV_F32, .shape = {.ndim = 1, .dim = {1}}},
    .parts[CV_Y] = {.exists = true, .dtype = CV_F32, .shape = {.ndim = 1, .dim = {1}}},
    .count = EPOCH_BATCHES,
    .max_rows = 1,
};

static cv_batch the_batch = {
    .rows = (int64_t[]){1},
    .samples = 1,
    .room = 1,
    .values = {[CV_X] = (float[]){1}, [CV_Y] = (float[]){10}},
};

static int64_t seek_nowhere(cv_feed *self, int64_t epoch, int64_t batch)
{
    return EPOCH_BATCHES;
}

static const cv_batch *repeat_the_batch(cv_feed *self, cv_error *error)
{
    return &the_batch;
}

static void stay(cv_feed *self, int64_t batches)
{
}

/* A test runs in a process of its own, so each finds these fresh. */
static cv_feed feed = {.seek = seek_nowhere, .next = repeat_the_batch, .go_back = stay};
static cv_error err;
static cv_arena arena;
static cv_rank rank;
static const cv_config *config;

static const char one_phase[] = "loss: mse";
static const char two_phases[] = "phases:\n"
                                 "  - {name: early, train: first, loss: mse}\n"
                                 "  - {name: late, train: second, loss: mse}";

static void begin(const char *losses)
{
    config = load_config(&arena, text_of("%s%s", spec, losses));
    rank = open_lone_rank();
}

static void end(cv_session *session)
{
    cv_session_free(session);
    close_lone_rank(rank);
    cv_arena_free(&arena);
}

static cv_session *create_session(void)
{
    cv_session *session = cv_session_create(config, (cv_constants){0}, rank, 1, &err);
    assert_ok(session, err);
    return session;
}

static cv_session *create_training_session(void)
{
    cv_session *session = create_session();
    assert_ok(cv_session_open_training(session, &samples, &err), err);
    return session;
}

static void set_weights(const cv_session *session, float first, float second)
{
    const cv_store *store = &session->context.store;
    cv_store_write(store, cv_store_find(store, "first.weight"), &first);
    cv_store_write(store, cv_store_find(store, "second.weight"), &second);
}

static float weight_of(const cv_session *session, const char *name)
{
    const cv_store *store = &session->context.store;
    float *values = cv_store_download(store, &err);
    float weight = values[cv_store_find(store, name)->offset];
    free(values);
    return weight;
}

static void train_a_step(cv_session *session)
{
    assert_ok(cv_session_train_step(session, &feed, EPOCH_BATCHES, &err), err);
    assert_ok(cv_session_check(session, &feed, &err), err);
}

/* The error is 2 - 10 = -8, so the gradients are 2 (-8) 2 and 2 (-8) 1. */
TEST(a_session_trains_without_touching_a_file)
{
    make_folder("empty");
    ck_assert_int_eq(chdir("empty"), 0);
    begin(one_phase);
    cv_session *session = create_training_session();
    set_weights(session, 1, 2);

    train_a_step(session);

    ck_assert_float_eq(weight_of(session, "first.weight"), 5);
    ck_assert_float_eq(weight_of(session, "second.weight"), 4);
    ck_assert_int_eq(chdir(".."), 0);
    ck_assert_int_eq(rmdir("empty"), 0);
    end(session);
}

/* The first phase has an error of 1 - 10, and moves its weight by 2 (9) 1 / 8 to 3.25. The second then has an error of
 * 3.25 - 10, and moves its own by 2 (6.75) 3.25 / 8. */
TEST(a_phase_trains_its_own_tensors_and_sees_the_update_of_the_one_before)
{
    begin(two_phases);
    cv_session *session = create_training_session();
    set_weights(session, 1, 1);

    train_a_step(session);

    ck_assert_float_eq(weight_of(session, "first.weight"), 3.25f);
    ck_assert_float_eq(weight_of(session, "second.weight"), 6.484375f);
    end(session);
}

TEST(each_phase_saves_its_own_state_by_name_and_goes_on_from_it)
{
    begin(two_phases);
    cv_session *unbroken = create_training_session();
    set_weights(unbroken, 1, 1);
    train_a_step(unbroken);

    cv_state state = {.backend = rank.backend, .err = &err};
    cv_safetensors saved = {.path = "memory"};
    cv_session_list_state(unbroken, &state);
    assert_ok(cv_state_save(&state, &saved), err);
    ck_assert_ptr_nonnull(cv_safetensors_find(&saved, "_early.optimizer.first.weight.momentum_buffer"));
    ck_assert_ptr_null(cv_safetensors_find(&saved, "_early.optimizer.second.weight.momentum_buffer"));

    cv_session *resumed = create_training_session();
    set_weights(resumed, weight_of(unbroken, "first.weight"), weight_of(unbroken, "second.weight"));
    assert_ok(cv_session_restore(resumed, &saved, &err), err);
    cv_state_close(&state);

    train_a_step(unbroken);
    train_a_step(resumed);

    ck_assert_int_eq(resumed->position.step, 2);
    ck_assert_float_eq(weight_of(resumed, "first.weight"), weight_of(unbroken, "first.weight"));
    ck_assert_float_eq(weight_of(resumed, "second.weight"), weight_of(unbroken, "second.weight"));
    cv_session_free(resumed);
    end(unbroken);
}

TEST(a_forward_pass_gives_any_named_value)
{
    begin(one_phase);
    cv_session *session = create_session();
    cv_network *network = cv_context_record(&session->context, &samples, CV_EVALUATING, &err);
    cv_value inner = cv_network_find(network, "first", &err);
    cv_pass pass = {0};
    cv_program_request request = {.outputs = &inner, .output_count = 1};
    assert_ok(cv_pass_open(&pass, &session->context, network, request, "inner", &err), err);
    set_weights(session, 3, 7);

    float value = 0;
    assert_ok(cv_pass_run(&pass, &the_batch, &err), err);
    assert_ok(cv_pass_gather(&pass, inner, &value, &err), err);

    ck_assert_float_eq(value, 3);
    cv_pass_close(&pass);
    cv_network_free(network);
    end(session);
}

TEST(what_is_recorded_after_the_last_layer_has_a_name_too)
{
    begin(one_phase);
    cv_session *session = create_training_session();

    const cv_network *network = cv_session_main_phase(session)->network;
    const cv_node *of_the_loss = cv_info(cv_session_main_phase(session)->objective->terms)->maker;

    ck_assert_str_eq(cv_network_layer_name(network, of_the_loss->layer - 1), "second");
    ck_assert_str_eq(cv_network_layer_name(network, of_the_loss->layer), "loss");
    end(session);
}

TEST(an_optimizer_that_has_no_update_rule_is_an_error)
{
    begin(one_phase);
    cv_config changed = *config;
    cv_optimizer_def unlisted = *changed.phases[0].optimizer.def;
    unlisted.kind.name = "unlisted";
    changed.phases[0].optimizer.def = &unlisted;
    config = &changed;
    cv_session *session = create_session();

    ck_assert(!cv_session_open_training(session, &samples, &err));

    assert_contains(err.message, "update rule for the optimizer unlisted");
    end(session);
}
