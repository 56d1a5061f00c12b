/* What clusters and containers put around the program: launchers' variables, limits, closed streams and no home. */
#include "support/lab.h"

#include <signal.h>
#include <unistd.h>

static void set_all(const char *assignments)
{
    for (char *rest = (char *)text_of("%s", assignments), *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        setenv(name, value, 1);
    }
}

static const char *const bindings[] = {"OMP_PROC_BIND=true", "OMP_PLACES=cores", "GOMP_CPU_AFFINITY=0"};

TEST_EACH(openmp_binding_costs_no_cores, CV_COUNT(bindings))
{
    write_classifier();
    set_all(bindings[i]);

    run("fit spec.yaml --out a");

    assert_near(number_of(summary_field("a", "workers.0.threads")), cv_min(cv_core_count(), 8), 0);
}

TEST(closed_streams_never_become_output_files)
{
    write_classifier();
    run("fit spec.yaml --out open name=unmistakable");

    outcome done = finish(start("\"$CVTRAIN\" fit spec.yaml --out closed name=unmistakable <&- >&- 2>&-"));

    ck_assert_int_eq(done.status, 0);
    ck_assert_str_eq(finish(start("grep -rl 'unmistakable: ' closed")).out, "");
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

    assert_near(number_of(strstr(limits, "Max open files") + strlen("Max open files")), 999, 0);
}

TEST(no_search_path_has_an_empty_or_relative_entry)
{
    const char *list = "readelf -d \"$CVTRAIN\" '" BUILD_FOLDER "'/modules/cvtrain-*.so | "
                       "sed -n 's/.*PATH).*\\[\\(.*\\)\\]$/\\1/p' | tr : '\\n'";
    outcome done = finish(start(list));
    ck_assert_msg(!strstr(done.err, "not found"), "%s", done.err);

    for (char *rest = (char *)done.out; *rest;) {
        const char *entry = strsep(&rest, "\n");
        ck_assert_msg(entry[0] == '/' || cv_equal(entry, "$ORIGIN"), "the entry '%s'", entry);
    }
}

#define SLURM_SHELL "SLURM_STEP_NUM_TASKS=4 SLURM_NTASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=40123"

static const char *const lone_processes[] = {
    SLURM_SHELL,
    (SLURM_SHELL " PMI_SIZE=4"),
    "SLURM_NTASKS=4",
    "WORLD_SIZE=4",
    "WORLD_SIZE=1 RANK=0 LOCAL_RANK=0 TORCHELASTIC_RUN_ID=none",
};

TEST_EACH(a_shell_or_a_job_script_is_not_one_rank_of_several, CV_COUNT(lone_processes))
{
    write_classifier();
    set_all(lone_processes[i]);

    run("fit spec.yaml --out a --ranks 2");

    ck_assert_str_eq(summary_field("a", "workers.1.transport"), "shared memory");
}

/* A copy of the program has no modules beside it, so it says what it needs one for. */
static const char *const tasks[] = {
    "export SLURM_TASK_PID=$$; exec ./alone fit spec.yaml",
    "echo | bash -c 'export SLURM_TASK_PID=$$; ./alone fit spec.yaml; exit $?'",
    "SLURM_PROCID=1 ./alone fit spec.yaml",
};

TEST_EACH(the_tasks_of_an_srun_typed_in_such_a_shell_are_ranks, CV_COUNT(tasks))
{
    write_classifier();
    set_all(SLURM_SHELL);

    outcome done = finish(start(text_of("cp \"$CVTRAIN\" alone; %s", tasks[i])));

    assert_contains(done.err, "a launcher started 4 ranks");
}

static const char *const pytorch_launchers[] = {
    "WORLD_SIZE=2 RANK=1 LOCAL_RANK=1 TORCHELASTIC_RUN_ID=none",
    "WORLD_SIZE=2 RANK=0",
    "WORLD_SIZE=2 RANK=0 LOCAL_RANK=0 TORCHELASTIC_RUN_ID=7 SLURM_STEP_NUM_TASKS=2",
};

TEST_EACH(copies_that_torchrun_starts_are_refused, CV_COUNT(pytorch_launchers))
{
    write_classifier();
    set_all(pytorch_launchers[i]);

    const char *message = refusal("fit spec.yaml");

    assert_contains(message, "torchrun");
    assert_contains(message, "--ranks 2");
    ck_assert(!cv_file_exists("runs"));
}

TEST_EACH(the_job_script_passes_its_cores_on_to_srun, 2)
{
    write_file("srun", "#!/bin/sh\necho \"$@\"\n");
    unsetenv("SLURM_CPUS_PER_TASK");
    if (i)
        setenv("SLURM_CPUS_PER_TASK", "6", 1);

    outcome done =
        finish(start("chmod +x srun; CVTRAIN=c PATH=$PWD:$PATH bash '" SOURCE_FOLDER "/docs/requeue.sbatch' s r"));

    ck_assert_str_eq(done.out, text_of("--mpi=pmix %sc fit s --out r --resume\n", i ? "--cpus-per-task=6 " : ""));
}

static void write_under_root(const char *folder, const char *name, const char *text)
{
    ck_assert(cv_folder_make(text_of("root/%s", folder), &(cv_error){0}));
    write_file(text_of("root/%s/%s", folder, name), text);
}

TEST(version_2_limits_come_from_the_own_group_and_its_parents)
{
    write_under_root("proc/self", "cgroup", "0::/slurm/job/task\n");
    write_under_root("proc/self", "mountinfo",
                     "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                     "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    write_under_root("sys/fs/cgroup/slurm/job/task", "cpu.max", "250000 100000\n");
    write_under_root("sys/fs/cgroup/slurm/job/task", "memory.max", "max\n");
    write_under_root("sys/fs/cgroup/slurm/job", "cpu.max", "max 100000\n");
    write_under_root("sys/fs/cgroup/slurm/job", "memory.max", "5000000000\n");
    write_under_root("sys/fs/cgroup/slurm", "cpu.max", "800000 100000\n");
    write_under_root("sys/fs/cgroup/slurm", "memory.max", "9000000000\n");
    write_under_root("sys/fs/cgroup/slurm/other", "memory.max", "1000\n");

    ck_assert_int_eq(cv_cgroup_cores("root").amount, 3);
    ck_assert_int_eq(cv_cgroup_memory("root").amount, 5000000000);
}

/* As in a container that sees the host's names for its groups, but has only its own part mounted. */
TEST(version_1_limits_come_from_each_controllers_mount)
{
    write_under_root("proc/self", "cgroup",
                     "5:cpuset:/\n4:cpuacct,cpu:/docker/1f3/inner\n3:memory:/docker/1f3\n0::/\n");
    write_under_root("proc/self", "mountinfo",
                     "31 22 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
                     "32 22 0:28 /docker/1f3 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                     "33 22 0:29 /docker/1f3 /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
                     "34 22 0:30 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n");
    write_under_root("sys/fs/cgroup/cpu,cpuacct/inner", "cpu.cfs_quota_us", "-1\n");
    write_under_root("sys/fs/cgroup/cpu,cpuacct/inner", "cpu.cfs_period_us", "100000\n");
    write_under_root("sys/fs/cgroup/cpu,cpuacct", "cpu.cfs_quota_us", "100000\n");
    write_under_root("sys/fs/cgroup/cpu,cpuacct", "cpu.cfs_period_us", "50000\n");
    write_under_root("sys/fs/cgroup/memory", "memory.limit_in_bytes", "268435456\n");

    ck_assert_int_eq(cv_cgroup_cores("root").amount, 2);
    ck_assert_int_eq(cv_cgroup_memory("root").amount, 268435456);
}

TEST(a_system_without_cgroups_has_no_limits)
{
    ck_assert_int_eq(cv_cgroup_cores("root").amount, 0);
    ck_assert_int_eq(cv_cgroup_memory("root").amount, 0);
}

static const struct {
    const char *layers, *options, *advice;
} giants[] = {
    {"{type: linear, out_features: 65536, repeat: 40}", "", "use a smaller model"},
    {"{type: linear, out_features: 65536, repeat: 40}", "--ranks 2", "for 2 ranks together"},
    {"{type: parameter, shape: [32, 4096, 8], name: p}, {type: mul, from: [input, p]}, cardioid, batch_norm",
     "data.batch_size=400000", "lower data.batch_size"},
};

/* Each needs terabytes. */
TEST_EACH(a_model_that_cannot_fit_is_refused_with_what_it_needs, CV_COUNT(giants))
{
    write_file("spec.yaml", text_of("{data: {train: {type: synthetic, task: gaussian, samples: 400000, shape: [8]}},"
                                    " model: {layers: [%s]}, loss: {type: mse, target: 0}}",
                                    giants[i].layers));

    const char *message = refusal("fit spec.yaml %s", giants[i].options);

    assert_contains(message, "TB of memory on ");
    assert_contains(message, cv_bytes_text((double)cv_memory_limit().amount).text);
    assert_contains(message, giants[i].advice);
}
