/* A command that a message recommends is taken from the message, and run. */
#include "support/lab.h"
#include "support/specs.h"

/* What stands between `before` and the next of the characters in `ends`. */
static const char *words_after(const char *message, const char *before, const char *ends)
{
    const char *start = strstr(message, before);
    ck_assert_msg(start, "there is no advice in: %s", message);

    start += strlen(before);
    return text_of("%.*s", (int)strcspn(start, ends), start);
}

static void fit_shards(void)
{
    write_shards((int[]){5, 3}, 2);
    write_shard_classifier();
    run("fit spec.yaml --out a");
}

/* `operand` is what the message means by "it". */
static const struct {
    const char *name, *operand;
} mistakes[] = {
    {.name = "fit", .operand = ""},
    {.name = "help nonsense", .operand = ""},
    {.name = "fit spec.yaml --nonsense", .operand = ""},
    {.name = "fit spec.yaml 'model.layers=[mse(input)]'", .operand = ""},
    {.name = "predict a/last.safetensors", .operand = ""},
    {.name = "predict a/last.safetensors --input x0.npy --output o.npy nonsense=1", .operand = ""},
    {.name = "init x0.npy --y y1.npy", .operand = "y1.npy"},
    {.name = "fit x0.npy", .operand = "x0.npy"},
    {.name = "fit table.csv", .operand = "table.csv"},
    {.name = "fit chips", .operand = "chips"},
};

TEST(each_recommended_command_works)
{
    fit_shards();
    write_file("table.csv", "a,b\n1.5,2\n3,4.5\n");
    write_drawn("chips/tank/0.npy", "<c8", "(4, 4)");
    write_drawn("chips/truck/0.npy", "<c8", "(4, 4)");

    for (int k = 0; k < CV_COUNT(mistakes); k++) {
        const char *command = words_after(refusal("%s", mistakes[k].name), "`cvtrain ", "`");
        run("%s %s", command, mistakes[k].operand);
    }
}

TEST(the_command_that_init_prints_trains_its_spec)
{
    write_shards((int[]){9}, 1);

    const char *message = run("init x0.npy --y y0.npy --output first.yaml").err;

    run("%s", words_after(message, "to train it: cvtrain ", "\n"));
}

TEST(moved_data_is_found_with_the_overrides_that_the_error_gives)
{
    fit_shards();
    const char *before = run("eval a/last.safetensors --split train").out;
    shell("mkdir moved && mv *.npy moved");

    const char *message = refusal("eval a/last.safetensors --split train");
    text_list keys = split_text(words_after(message, "say where with ", "\n"), ' ');

    ck_assert_int_eq(keys.count, 2);
    const char *x = words_after(keys.items[0], "", "=");
    const char *y = words_after(keys.items[1], "", "=");
    ck_assert_str_eq(run("eval a/last.safetensors --split train %s=moved/x*.npy %s=moved/y*.npy", x, y).out, before);
}

TEST(a_used_folder_takes_the_option_that_the_error_gives)
{
    fit_shards();

    const char *option = words_after(refusal("fit spec.yaml --out a"), "add ", " ");

    run("fit spec.yaml --out a %s", option);
}
