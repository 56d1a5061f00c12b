/* The CUDA back end, opened on the emulator and called directly, for what no spec can ask of it. */
#include "ops/conv/conv.h"
#include "optim/list.h"
#include "support/lab.h"
#include "support/lone_rank.h"

static cv_backend *open_emulated_backend(void)
{
    use_emulator("0");
    cv_error err = {0};
    cv_backend *backend = open_emulator(&(cv_backend_settings){.deterministic = true, .timeout = 10}, &err);
    assert_ok(backend, err);
    return backend;
}

/* What the tables lack. */

TEST(a_primitive_with_no_launcher_is_an_error_that_names_it)
{
    cv_backend *backend = open_emulated_backend();
    cv_call call = {.op = &cv_conv_grads_op};
    cv_segment segment = {.calls = &call, .call_count = 1, .tile_rows = 1};
    cv_error err = {0};

    ck_assert_ptr_null(backend->ops->plan(backend, &segment, &err));

    ck_assert_str_eq(err.message, "the CUDA back end has no kernel for the primitive conv_grads");
    backend->ops->close(backend);
}

TEST(an_optimizer_with_no_rule_is_an_error_that_names_it)
{
    /* A device that has failed is not cleaned up, so this stays where the leak checker can see it. */
    static cv_backend *volatile backend;
    backend = open_emulated_backend();
    cv_error err = {0};

    backend->ops->step(backend, &(cv_step_call){.rule = CV_RULE_COUNT, .optimizer = "unheard_of"});

    ck_assert(!backend->ops->status(backend, &err));
    ck_assert_str_eq(err.message, "the CUDA back end has no update rule for the optimizer unheard_of");
}

/* The order of work. */

static float *device_float(cv_backend *backend, float value)
{
    cv_error err = {0};
    float *data = backend->ops->alloc(backend, sizeof value, &err);
    assert_ok(data, err);
    backend->ops->upload(backend, data, &value, sizeof value);
    return data;
}

static float value_of(cv_backend *backend, const float *data)
{
    float value = 0;
    backend->ops->download(backend, &value, data, sizeof value);
    return value;
}

TEST(an_addition_sees_the_one_before_it)
{
    setenv("EMULATOR_REVERSED", "1", 1);
    cv_backend *backend = open_emulated_backend();
    enum { FLOATS = 1 << 16 }; /* too many for one block */
    static float ones[FLOATS];
    for (int k = 0; k < FLOATS; k++)
        ones[k] = 1;

    cv_error err = {0};
    float *vectors[3];
    for (int k = 0; k < 3; k++) {
        vectors[k] = backend->ops->alloc(backend, sizeof ones, &err);
        backend->ops->upload(backend, vectors[k], ones, sizeof ones);
    }
    backend->ops->add(backend, vectors[1], vectors[0], sizeof ones, CV_F32);
    backend->ops->add(backend, vectors[2], vectors[1], sizeof ones, CV_F32);

    ck_assert_float_eq(value_of(backend, vectors[2]), 3);
    backend->ops->close(backend);
}

TEST(an_addition_may_begin_at_any_float)
{
    cv_backend *backend = open_emulated_backend();
    const float numbers[] = {0, 1, 2, 3, 4, 10, 20, 30, 40};
    cv_error err = {0};
    float *data = backend->ops->alloc(backend, sizeof numbers, &err);
    backend->ops->upload(backend, data, numbers, sizeof numbers);

    backend->ops->add(backend, data + 1, data + 5, 4 * sizeof *data, CV_F32);

    ck_assert_float_eq(value_of(backend, data + 1), 11);
    ck_assert_float_eq(value_of(backend, data + 4), 44);
    backend->ops->close(backend);
}

TEST(an_upload_does_not_overtake_the_work_before_it)
{
    cv_backend *backend = open_emulated_backend();
    float *sum = device_float(backend, 1);
    float *term = device_float(backend, 2);
    backend->ops->flush(backend);

    backend->ops->add(backend, sum, term, sizeof *sum, CV_F32);
    backend->ops->upload(backend, term, &(float){10}, sizeof *term);

    ck_assert_float_eq(value_of(backend, sum), 3);
    backend->ops->close(backend);
}

/* The emulator aborts on a cudaFree that would have to wait. */
TEST(memory_is_freed_only_once_the_side_stream_has_finished)
{
    cv_backend *backend = open_emulated_backend();
    float *sum = device_float(backend, 1);
    float *term = device_float(backend, 2);
    backend->ops->switch_queue(backend, CV_BRANCH);
    backend->ops->add(backend, sum, term, sizeof *sum, CV_F32);
    backend->ops->switch_queue(backend, CV_RETURN);

    backend->ops->release(backend, term, sizeof *term);

    ck_assert_float_eq(value_of(backend, sum), 3);
    backend->ops->close(backend);
}
