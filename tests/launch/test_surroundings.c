/* What clusters and containers put around the program: launchers' variables, limits and closed streams. */
#include "base/os/machine.h"
#include "support/lab.h"

#include <signal.h>

/* As in "A=1 B=2". */
static void set_variables(const char *assignments)
{
    text_list list = split_text(assignments, ' ');
    for (int k = 0; k < list.count; k++) {
        text_list sides = split_text(list.items[k], '=');
        setenv(sides.items[0], sides.items[1], 1);
    }
}

static const char *const bindings[] = {"OMP_PROC_BIND=true", "OMP_PLACES=cores", "GOMP_CPU_AFFINITY=0"};

TEST_CASES(openmp_binding_costs_no_cores, bindings)
{
    enum { MOST_DEFAULT_THREADS = 8 };
    write_classifier();
    set_variables(given);

    run("fit spec.yaml --out a");

    assert_near(summary_number("a", "workers.0.threads"), cv_min(cv_core_count(), MOST_DEFAULT_THREADS), 0);
}

/* Messages begin with the run's name and a colon, so a file that took a stream's place would hold those. */
TEST(closed_streams_never_become_output_files)
{
    write_classifier();
    run("fit spec.yaml --out open name=unmistakable");

    shell("\"$CVTRAIN\" fit spec.yaml --out closed name=unmistakable <&- >&- 2>&-");

    ck_assert_str_eq(try_shell("grep -rl 'unmistakable: ' closed").out, "");
    assert_same_run("open", "closed");
}

TEST(the_soft_limit_on_open_files_is_raised)
{
    write_classifier();

    pid_t pid = start("ulimit -Sn 64; ulimit -Hn 999; exec \"$CVTRAIN\" fit spec.yaml --out a trainer.max_epochs=1e9");
    wait_for_file("a/best.safetensors");
    const char *limits = read_file(text_of("/proc/%s/limits", summary_field("a", "workers.0.pid")), NULL);
    kill(pid, SIGTERM);
    finish(pid);

    assert_contains(single_spaced(limits), "Max open files 999 999 ");
}

/* Such an entry would load libraries from whatever folder the program is run in. */
TEST(no_search_path_has_an_empty_or_relative_entry)
{
    outcome listed = try_shell("readelf -d \"$CVTRAIN\" '" BUILD_FOLDER "'/modules/cvtrain-*.so |"
                               " sed -n 's/.*PATH).*\\[\\(.*\\)\\]$/\\1/p' |"
                               " tr : '\\n'");

    assert_lacks(listed.err, "not found");
    text_list entries = split_lines(listed.out);
    for (int k = 0; k < entries.count; k++) {
        const char *entry = entries.items[k];
        ck_assert_msg(has_prefix(entry, "/") || cv_equal(entry, "$ORIGIN"), "the entry '%s'", entry);
    }
}

/* What `srun -n 4 --pty bash` leaves to its shell. */
#define SLURM_SHELL "SLURM_STEP_NUM_TASKS=4 SLURM_NTASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=40123"

static const struct {
    const char *name, *variables;
} lone_processes[] = {
    {.name = "Slurm's shell", .variables = SLURM_SHELL},
    {.name = "Slurm's shell with PMI", .variables = SLURM_SHELL " PMI_SIZE=4"},
    {.name = "a job script", .variables = "SLURM_NTASKS=4"},
    {.name = "a size with no rank", .variables = "WORLD_SIZE=4"},
    {.name = "torchrun with one copy", .variables = "WORLD_SIZE=1 RANK=0 LOCAL_RANK=0 TORCHELASTIC_RUN_ID=none"},
};

TEST_NAMED_CASES(a_shell_or_a_job_script_is_not_one_rank_of_several, lone_processes)
{
    write_classifier();
    set_variables(given.variables);

    run("fit spec.yaml --out a --ranks 2");

    ck_assert_str_eq(summary_field("a", "workers.1.transport"), "shared memory");
}

static const struct {
    const char *name, *command;
} srun_children[] = {
    {
        .name = "started directly",
        .command = "export SLURM_TASK_PID=$$; exec ./bare fit spec.yaml",
    },
    {
        .name = "started by a script",
        .command = "echo | bash -c 'export SLURM_TASK_PID=$$; ./bare fit spec.yaml; exit $?'",
    },
    {
        .name = "not the first",
        .command = "SLURM_PROCID=1 ./bare fit spec.yaml",
    },
};

/* A copy of the program has no modules beside it, so it says what it needs one for. */
TEST_NAMED_CASES(the_processes_of_an_srun_typed_in_such_a_shell_are_ranks, srun_children)
{
    write_classifier();
    set_variables(SLURM_SHELL);

    outcome done = try_shell(text_of("cp \"$CVTRAIN\" bare; %s", given.command));

    assert_contains(done.err, "a launcher started 4 ranks");
}

static const struct {
    const char *name, *variables;
} pytorch_launchers[] = {
    {.name = "torchrun", .variables = "WORLD_SIZE=2 RANK=1 LOCAL_RANK=1 TORCHELASTIC_RUN_ID=none"},
    {.name = "by hand", .variables = "WORLD_SIZE=2 RANK=0"},
    {.name = "in srun", .variables = "WORLD_SIZE=2 RANK=0 LOCAL_RANK=0 TORCHELASTIC_RUN_ID=7 SLURM_STEP_NUM_TASKS=2"},
};

TEST_NAMED_CASES(copies_that_torchrun_starts_are_refused, pytorch_launchers)
{
    write_classifier();
    set_variables(given.variables);

    const char *message = refusal("fit spec.yaml");

    assert_contains(message, "torchrun");
    assert_contains(message, "--ranks 2");
    ck_assert(!cv_file_exists("runs"));
}

static const struct {
    const char *name, *environment, *srun_arguments;
} job_scripts[] = {
    {
        .name = "with no count of cores",
        .environment = "-u SLURM_CPUS_PER_TASK",
        .srun_arguments = "--mpi=pmix program fit spec --out folder --resume\n",
    },
    {
        .name = "with six cores",
        .environment = "SLURM_CPUS_PER_TASK=6",
        .srun_arguments = "--mpi=pmix --cpus-per-task=6 program fit spec --out folder --resume\n",
    },
};

TEST_NAMED_CASES(the_job_script_passes_its_cores_on_to_srun, job_scripts)
{
    write_file("srun", "#!/bin/sh\n"
                       "echo \"$@\"\n");
    shell("chmod +x srun");
    const char *script = "bash '" SOURCE_FOLDER "/docs/requeue.sbatch' spec folder";

    outcome done = try_shell(text_of("env %s CVTRAIN=program PATH=\"$PWD:$PATH\" %s", given.environment, script));

    ck_assert_str_eq(done.out, given.srun_arguments);
}

#define HUGE_LAYERS "{type: linear, out_features: 65536, repeat: 40}"

/* Each needs terabytes. */
static const struct {
    const char *name, *layers, *options, *advice;
} giants[] = {
    {
        .name = "parameters",
        .layers = HUGE_LAYERS,
        .options = "",
        .advice = "use a smaller model",
    },
    {
        .name = "parameters on two ranks",
        .layers = HUGE_LAYERS,
        .options = "--ranks 2",
        .advice = "for 2 ranks together",
    },
    {
        .name = "activations",
        .layers = "{type: parameter, shape: [32, 4096, 8], name: p}, {type: mul, from: [input, p]}, "
                  "cardioid, batch_norm",
        .options = "data.batch_size=400000",
        .advice = "lower data.batch_size",
    },
};

TEST_NAMED_CASES(a_model_that_cannot_fit_is_refused_with_what_it_needs, giants)
{
    write_file("spec.yaml", text_of("data: {train: {type: synthetic, task: gaussian, samples: 400000, shape: [8]}}\n"
                                    "model: {layers: [%s]}\n"
                                    "loss: {type: mse, target: 0}\n",
                                    given.layers));

    const char *message = refusal("fit spec.yaml %s", given.options);

    cv_short_text available = cv_bytes_text((double)cv_memory_limit().amount);
    assert_contains(message, "TB of memory on ");
    assert_contains(message, available.text);
    assert_contains(message, given.advice);
}
