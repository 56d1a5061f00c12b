/* predict on standard input and output. */
#include "support/arrays.h"
#include "support/lab.h"
#include "support/specs.h"

#include <signal.h>

#define PREDICT "\"$CVTRAIN\" predict a/last.safetensors"
#define DOUBLES LEARNS_NOTHING ", 2 * _"

static void train(const char *type, const char *shape, const char *source, const char *layers)
{
    write_drawn("x.npy", type, shape);
    write_spec(text_of("train: {x: {files: x.npy, %s}}, batch_size: 4", source), layers,
               "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a");
}

static void write_noise(const char *path, size_t floats)
{
    write_bytes(path, draw_normals(floats), floats * sizeof(float));
}

/* With a filter, each output depends on where its window lies; with noise, on which window that is. */
#define FILTER "{type: conv1d, out_channels: 3, kernel_size: 3, padding: 1}, {type: noise, snr_db: 20, always: true}"

static const struct {
    const char *name, *options;
    int instants;
} cuts[] = {
    {"whole windows", "hop=8", 700},
    {"with gaps", "hop=21", 2000},
    {"joined, with an overhang", "hop=5 --join", 700},
    {"joined, to the edge", "hop=4 --join", 24},
    {"joined, shorter than a window", "--join", 3},
    {"scaled, after a header", "scale=0.5 offset=160 --join", 50},
};

/* dd hands the bytes on in pieces that end within numbers. */
TEST_NAMED_CASES(a_stream_has_the_bytes_of_the_same_recording_in_a_file, cuts)
{
    train("<c8", "(2, 32)", "window: 8", FILTER);
    write_noise("in.raw", (size_t)given.instants * 2 * 2);
    const char *options = text_of("dtype=cf32_le %s", given.options);

    shell(text_of(PREDICT " --input in.raw shape=2 sample_axis=0 %s --output file.cf32", options));
    shell(text_of("dd bs=37 <in.raw | " PREDICT " --input - %s --output - >piped", options));
    shell(text_of(PREDICT " --input in.raw shape=2 sample_axis=0 %s --output - --ranks 2 >printed", options));

    ck_assert(same_file("piped", "file.cf32"));
    ck_assert(same_file("printed", "file.cf32"));
}

TEST(each_window_is_answered_before_the_next_is_sent)
{
    train("<f4", "(8,)", "window: 2", DOUBLES);
    write_bytes("window", (int16_t[]){3, -4}, 2 * sizeof(int16_t));

    shell("coproc timeout 20 " PREDICT " --input - dtype=ri16_le --output -\n"
          "for turn in 1 2 3; do cat window >&${COPROC[1]}; head -c 8 <&${COPROC[0]} >>answers; done");

    ck_assert_str_eq(converted("answers dtype=rf32_le"), "(6) 6 -8 6 -8 6 -8");
}

TEST(a_classifier_answers_in_rows_and_takes_samples_of_the_shape_of_its_training)
{
    write_shards((int[]){5}, 1);
    write_shard_classifier();
    run("fit spec.yaml --out a");
    run("predict a/last.safetensors --input x0.npy --output file.csv");

    outcome piped = try_shell("tail -c 160 x0.npy | " PREDICT " --input - dtype=cf32_le --output -");

    ck_assert_str_eq(piped.out, read_file("file.csv", NULL));
    ck_assert_str_eq(piped.err, "");
}

TEST(a_stream_goes_into_a_file_that_needs_its_length_first)
{
    train("<f4", "(8,)", "window: 2", DOUBLES);
    write_bytes("in.raw", (uint8_t[]){128, 192, 0, 64, 96}, 5);

    shell(PREDICT " --input - dtype=ru8 scale=full --join --output out.npy <in.raw");

    ck_assert_str_eq(array_text("out.npy", ""), "(5) 0 1 -2 -1 -0.5");
    ck_assert_int_eq(matching_paths("out*").count, 1);
}

TEST(a_reader_that_leaves_ends_it_quietly)
{
    train("<f4", "(8,)", "window: 4", DOUBLES);
    write_noise("long.raw", 100000);

    outcome endless =
        try_shell("set -o pipefail; " PREDICT " --input - dtype=rf32_le --output - </dev/zero | head -c 4");
    outcome from_a_file =
        try_shell("set -o pipefail; " PREDICT " --input long.raw dtype=rf32_le --output - --ranks 2 | head -c 4");

    assert_status(endless, 0);
    assert_status(from_a_file, 0);
    ck_assert_str_eq(text_of("%s%s", endless.err, from_a_file.err), "");
}

TEST(what_is_left_over_or_mistaken_is_named)
{
    train("<f4", "(8,)", "window: 4", DOUBLES);
    write_noise("in.f32", 7);
    const struct {
        const char *before, *after;
        int status;
        const char *message;
    } cases[] = {
        {"cat in.f32", "dtype=rf32_le --output -", 0, "the last 3 samples of standard input fill no window"},
        {"head -c 18 in.f32", "dtype=rf32_le --output -", 0, "the last 2 bytes of standard input are left out"},
        {"head -c 15 in.f32", "dtype=rf32_le --output out.npy", 2,
         "ended after 15 bytes, before one whole sample of 16"},
        {"true", "dtype=rf32_le --join --output out.npy", 2, "ended after 0 bytes"},
        {"printf '%016d' 0 | tr 0 '\\377'", "dtype=rf32_le --output -", 2, "sample 0 of 'input' holds a NaN"},
        {"true", "--output -", 2, "add a dtype"},
        {"true", "dtype=cf32_le --output -", 2, "takes real numbers"},
        {"true", "dtype=rf32_le key=iq --output -", 2, "drop 'key'"},
        {"true", "dtype=rf32_le --output - --ranks 2", 2, "a stream runs in one process"},
        {"true", "dtype=rf32_le --output - --json", 2, "would both write to standard output"},
        {"true", "dtype=rf32_le --output {stem}.npy", 2, "these samples are from none"},
        {"true", "dtype=rf32_le --output in.f32 <in.f32", 2, "is a file to read"},
    };

    for (int k = 0; k < CV_COUNT(cases); k++) {
        outcome done = try_shell(text_of("%s | " PREDICT " --input - %s", cases[k].before, cases[k].after));
        assert_status(done, cases[k].status);
        assert_contains(done.err, cases[k].message);
    }
    ck_assert_int_ne(try_shell("ls out*").status, 0);
}

TEST(a_stream_that_is_interrupted_leaves_no_file)
{
    train("<f4", "(8,)", "window: 4", DOUBLES);
    shell("mkdir out");

    outcome done = try_shell("coproc { exec " PREDICT " --input - dtype=rf32_le --output out/live.npy; }\n"
                             "head -c 64 /dev/zero >&${COPROC[1]}\n"
                             "until ls out/*.tmp; do sleep 0.01; done\n"
                             "pid=$COPROC_PID; kill $pid; wait $pid");

    assert_status(done, 128 + SIGTERM);
    ck_assert_str_eq(try_shell("ls out").out, "");
}
